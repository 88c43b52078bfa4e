// Takes the place of DPC++'s CheckDeviceCopyable, which every launch passes in a device pass.
#pragma once
#pragma GCC system_header

#if __has_include(<sycl/detail/is_device_copyable.hpp>)
#include <sycl/detail/is_device_copyable.hpp>
#else
#include <sycl/types.hpp>
#endif

namespace __sycl_tool {
template <class Name, class Kernel> void describe_launch();
}

namespace sycl {
inline namespace _V1 {
namespace detail {
template <class Name> struct __sycl_tool_hook {
  template <class Kernel> static void check() {
    CheckDeviceCopyable<Kernel>();
    __sycl_tool::describe_launch<Name, Kernel>();
  }
};
} // namespace detail
} // namespace _V1
} // namespace sycl
