// What a pass leaves behind for each type that crosses between host and device.
#pragma once
#pragma GCC system_header
#include <sycl_tool/hash.hpp>

namespace __sycl_tool {
namespace {
// Its debug information shows a launch: the key of its name, the device's name that the key was
// given, DPC++'s own name for it, and the kernel's object. dpcpp/launches.py reads it.
template <hash_t Key, hash_t Bound, hash_t Stable, class Kernel> struct launched {
  Kernel object;
};
template <class Launched> struct kept { __attribute__((used)) static inline Launched *mark; };
} // namespace

// For the value of a device_global or a specialization constant, which no kernel's object holds.
#if defined(__SYCL_DEVICE_ONLY__)
template <class T> void describe_global();
template <class T> constexpr bool marks_global = (void(&describe_global<T>), true);
#elif defined(__SYCL_TOOL_HOOK)
template <class T>
constexpr bool marks_global = (void(&kept<launched<0, 0, 0, T>>::mark), sizeof(launched<0, 0, 0, T>) > 0);
#else
template <class T> constexpr bool marks_global = true;
#endif
} // namespace __sycl_tool
