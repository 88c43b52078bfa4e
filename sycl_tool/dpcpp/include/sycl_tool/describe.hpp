// Makes the device pass's dump of record layouts show every type that a kernel's object holds or
// points to. dpcpp/record_dump.py reads it. Nothing here generates code.
//
// It is never precompiled: clang cannot read these builtins back.
#pragma once
#pragma GCC system_header

#include <sycl_tool/hash.hpp>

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

template <class T> constexpr hash_t name_of = hash(__builtin_sycl_unique_stable_name(T));
template <class T> constexpr bool is_unnamed() {
  return __PRETTY_FUNCTION__[sizeof __PRETTY_FUNCTION__ - sizeof ")]"] == ')';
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
template <hash_t Name, hash_t Object> struct kernel {};
template <hash_t Object> struct global {};
template <hash_t Id, char Kind, unsigned long Size, hash_t... Targets> struct described {};
template <hash_t Id, unsigned Bases, class T, bool Abstract> struct opened { T object; };
template <hash_t Id, unsigned Bases, class T> struct opened<Id, Bases, T, true> : T {};

template <class T, hash_t Id> void describe();

template <hash_t Id, char Kind, unsigned long Size, class... Targets, unsigned... Index>
void show(types<Targets...>, indices<unsigned, Index...>) {
  static_assert(sizeof(described<Id, Kind, Size, id<bare_t<Targets>>(Id, Index)...>) > 0);
  (describe<bare_t<Targets>, id<bare_t<Targets>>(Id, Index)>(), ...);
}

template <hash_t Id, char Kind, unsigned long Size, class... Targets> void show() {
  show<Id, Kind, Size>(types<Targets...>(), count<sizeof...(Targets)>());
}

template <class T, hash_t Id, unsigned... Base, unsigned... Field>
void open(indices<unsigned, Base...>, indices<unsigned, Field...>) {
  static_assert(sizeof(opened<Id, sizeof...(Base), T, __is_abstract(T)>) > 0);
  show<Id, 'r', sizeof(T), decltype(__builtin_base_type(T, Base))...,
       decltype(__builtin_field_type(T, Field))...>();
}

#ifdef __SYCL_TOOL_NO_POINTEES
template <class T> using pointee = void;
#else
template <class T> using pointee = T;
#endif

template <class T, hash_t Id> void describe() {
  if constexpr (__is_reference(T))
    show<Id, 'p', sizeof(void *), pointee<__remove_reference_t(T)>>();
  else if constexpr (!is_complete<T> && __is_array(T))
    show<Id, 'a', 0, __remove_all_extents(T)>();
  else if constexpr (!is_complete<T>)
    show<Id, '?', 0>();
  else if constexpr (is_pointer<T>)
    show<Id, 'p', sizeof(T), pointee<__remove_pointer(T)>>();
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

template <class Name, class Kernel> void describe_kernel() {
  constexpr hash_t object = id<bare_t<Kernel>>(name_of<Name>, 0);
  static_assert(sizeof(kernel<name_of<Name>, object>) > 0);
  describe<bare_t<Kernel>, object>();
}

template <class T> void describe_global() {
  constexpr hash_t object = id<bare_t<T>>(name_of<types<T>>, 0);
  static_assert(sizeof(global<object>) > 0);
  describe<bare_t<T>, object>();
}
} // namespace __sycl_tool
