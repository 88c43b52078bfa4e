// What a pass leaves behind for each type that crosses between host and device.
#pragma once
#pragma GCC system_header
#include <sycl_tool/hash.hpp>

#if defined(__SYCL_TOOL_HOOK) && !defined(__SYCL_DEVICE_ONLY__)
#include <sycl_tool/slots.hpp>
#endif

namespace __sycl_tool {
// These stand where a launch has its kernel's name.
template <class T> struct device_global;
template <class T> struct specialization_constant;

#if defined(__SYCL_DEVICE_ONLY__)
template <class Name, class Object> void describe_launch();
template <class Name, class Object> constexpr bool marks = (void(&describe_launch<Name, Object>), true);

#elif defined(__SYCL_TOOL_HOOK)
template <class Name> constexpr hash_t stable_name() {
#ifdef __SYCL_TOOL_OWN_HOST
  return 0;
#else
  return name_of<Name>;
#endif
}

namespace {
template <class Object> struct holder {
  Object object;
};
// dpcpp/slots.py reads the first two members from the object's data, and the type of the last from
// its debug information.
template <class Object> struct launched {
  const volatile position *slot;
  hash_t stable_name;
  holder<Object> *layout;
};
template <class Name, class Object> struct mark {
  __attribute__((used)) static inline launched<Object> value{&slot<Name>::value, stable_name<Name>(), nullptr};
};
// Its symbol shows a kernel with a name of its own, which code in another file may ask for.
template <class Name> struct named {
  __attribute__((used)) static inline char value;
};
template <class Name, class Object> constexpr bool shows_name = (void(&named<Name>::value), true);
template <class Object> constexpr bool shows_name<Object, Object> = true;
} // namespace

template <class Name, class Object>
constexpr bool marks = (void(&mark<Name, Object>::value), shows_name<Name, Object> && sizeof(holder<Object>) > 0);

#else
template <class Name, class Object> constexpr bool marks = true;
#endif
} // namespace __sycl_tool
