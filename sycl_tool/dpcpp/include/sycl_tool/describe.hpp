// Makes the device pass's dump of record layouts show every type that a kernel's object holds or
// points to. dpcpp/record_dump.py reads it. Nothing here generates code.
//
// It is never precompiled: clang cannot read these builtins back.
#pragma once
#pragma GCC system_header

#include <sycl_tool/hash.hpp>

// The hashes of the names of the types that must not be opened, each followed by a comma.
#ifndef __SYCL_TOOL_CLOSED
#define __SYCL_TOOL_CLOSED
#endif

namespace __sycl_tool {
template <class T> struct bare { using type = T; };
template <class T> struct bare<__attribute__((opencl_global)) T> : bare<T> {};
template <class T> struct bare<__attribute__((opencl_global_device)) T> : bare<T> {};
template <class T> struct bare<__attribute__((opencl_global_host)) T> : bare<T> {};
template <class T> struct bare<__attribute__((opencl_local)) T> : bare<T> {};
template <class T> struct bare<__attribute__((opencl_private)) T> : bare<T> {};
template <class T> struct bare<__attribute__((opencl_constant)) T> : bare<T> {};
template <class T> using bare_t = typename bare<__remove_cv(T)>::type;

template <class T, class = void> constexpr bool is_complete = false;
template <class T> constexpr bool is_complete<T, decltype(void(sizeof(T)))> = true;

// libstdc++ has a class of the builtin's name.
template <class T> constexpr bool is_pointer = false;
template <class T> constexpr bool is_pointer<T *> = true;

template <class T> constexpr bool is_unnamed() {
  return __PRETTY_FUNCTION__[sizeof __PRETTY_FUNCTION__ - sizeof ")]"] == ')';
}

// A class is known by its name without template arguments, as record_dump.culprit reads it.
template <class T> constexpr bool is_closed() {
  constexpr hash_t closed[] = {__SYCL_TOOL_CLOSED 0};
  if constexpr (closed[0] != 0 && (__is_class(T) || __is_union(T))) {
    const char *start = __PRETTY_FUNCTION__;
    while (*start++ != '=') {}
    char name[sizeof __PRETTY_FUNCTION__] = {};
    for (int i = 0; *++start != '<' && *start != ']'; ++i) name[i] = *start;
    for (hash_t each : closed)
      if (each == hash(in_words<sizeof name>(name).each)) return true;
  }
  return false;
}

// A type is known by its name, or where names are not unique, by its place in its owner.
template <class T> constexpr hash_t id(hash_t owner, unsigned index) {
  if constexpr (is_pointer<T> || __is_reference(T) || __is_array(T) || is_unnamed<T>())
    return (owner * 31 + index + 1) * 1099511628211ULL;
  else
    return name_of<T>;
}

template <class T, T...> struct indices {};
template <unsigned Count> using count = __make_integer_seq<indices, unsigned, Count>;
template <class...> struct types {};

// What the dump shows. `Kind` is a letter of dpcpp/record_dump.py.
template <hash_t Name, hash_t Object> struct launch {};
template <hash_t Id, hash_t... EightLetters> struct spelled {};
template <hash_t Id, char Kind, unsigned long Size, hash_t... Targets> struct described {};
template <hash_t Id, unsigned Bases, class T, bool Abstract> struct opened { T object; };
template <hash_t Id, unsigned Bases, class T> struct opened<Id, Bases, T, true> : T {};

template <class T, hash_t Id, unsigned... Word> void spell(indices<unsigned, Word...>) {
  static_assert(sizeof(spelled<Id, spelling<T>.each[Word]...>) > 0);
}

// Shows a type's mangled name, which the dump does not by itself.
template <class T, hash_t Id> void spell() { spell<T, Id>(count<spelling<T>.count>()); }

template <class T, hash_t Id> void describe();

template <hash_t Id, char Kind, unsigned long Size, class... Targets, unsigned... Index>
void show(types<Targets...>, indices<unsigned, Index...>) {
  static_assert(sizeof(described<Id, Kind, Size, id<bare_t<Targets>>(Id, Index)...>) > 0);
  // Clang limits the length of a fold, and not that of a list.
  [[maybe_unused]] void (*instantiated[])() = {describe<bare_t<Targets>, id<bare_t<Targets>>(Id, Index)>..., nullptr};
}

template <hash_t Id, char Kind, unsigned long Size, class... Targets> void show() {
  show<Id, Kind, Size>(types<Targets...>(), count<sizeof...(Targets)>());
}

template <class T, hash_t Id, unsigned... Base, unsigned... Field>
void open(indices<unsigned, Base...>, indices<unsigned, Field...>) {
  static_assert(sizeof(opened<Id, sizeof...(Base), T, __is_abstract(T)>) > 0);
  // Only a lambda with several captures can have captured a pack.
  if constexpr (is_unnamed<T>() && sizeof...(Field) > 1) spell<T, Id>();
  show<Id, 'r', sizeof(T), decltype(__builtin_base_type(T, Base))...,
       decltype(__builtin_field_type(T, Field))...>();
}

template <class T, hash_t Id> void describe() {
  if constexpr (__is_reference(T))
    show<Id, 'p', sizeof(void *), __remove_reference_t(T)>();
  else if constexpr (is_closed<T>())
    show<Id, '?', 0>();
  else if constexpr (!is_complete<T> && __is_array(T))
    show<Id, 'a', 0, __remove_all_extents(T)>();
  else if constexpr (!is_complete<T>)
    show<Id, '?', 0>();
  else if constexpr (is_pointer<T>)
    show<Id, 'p', sizeof(T), __remove_pointer(T)>();
  else if constexpr (__is_array(T))
    show<Id, 'a', sizeof(T), __remove_all_extents(T)>();
  else if constexpr (__is_class(T) || __is_union(T))
    open<T, Id>(count<__builtin_num_bases(T)>(), count<__builtin_num_fields(T)>());
  else if constexpr (__is_enum(T))
    show<Id, 'e', sizeof(T)>();
  else if constexpr (__is_integral(T))
    show<Id, (T(-1) < T(0)) ? 's' : 'u', sizeof(T)>();
  else
    show<Id, __is_floating_point(T) ? 'f' : 'o', sizeof(T)>();
}

// The notes below this warning show the calls that lead to a launch. passes/diagnostics.py
// reads them, and takes them out of the messages.
#pragma clang diagnostic push
#pragma clang diagnostic warning "-Wuser-defined-warnings"
__attribute__((diagnose_if(true, "__sycl_tool_launch", "warning"))) inline void warn(hash_t) {}
template <hash_t Name, class Hash = hash_t> void show_callers() { warn(Hash(Name)); }
#pragma clang diagnostic pop

template <class Name, class Object> void describe_launch() {
#ifndef __SYCL_TOOL_DESCRIBES_NOTHING
  constexpr hash_t object = id<bare_t<Object>>(name_of<Name>, 0);
  static_assert(sizeof(launch<name_of<Name>, object>) > 0);
  spell<Name, name_of<Name>>();
  spell<bare_t<Object>, object>();
  describe<bare_t<Object>, object>();
  show_callers<name_of<Name>>();
#endif
}
} // namespace __sycl_tool
