// What the host pass's hooks do with a kernel's name and object type.
#pragma once
#pragma GCC system_header

#include <sycl/detail/cg_types.hpp>
#include <sycl/detail/kernel_desc.hpp>

#include <sycl_tool/marks.hpp>

#include <memory>

namespace __sycl_tool {
template <class Name> constexpr hash_t bound_name() {
  return hash(sycl::detail::KernelInfo<Name>::getName());
}

// A kernel's object in the device's layout. The original owns what its accessors refer to.
template <unsigned Size> struct image {
  alignas(16) char bytes[Size];
  std::shared_ptr<sycl::detail::HostKernelBase> original;
  void operator()() const {}
};

// The bytes from which the run time takes a kernel's arguments.
template <class Name, class Kernel, class Stored> void *arguments_of(Stored &stored) {
  using plan = arrangement<bound_name<Name>()>;
  if constexpr (plan::size > 0) {
    image<plan::size> moved{{}, std::move(stored)};
    for (const piece &each : plan::pieces)
      __builtin_memcpy(moved.bytes + each.device, moved.original->getPtr() + each.host, each.size);
    stored.reset(new sycl::detail::HostKernel<image<plan::size>, void, 1>(std::move(moved)));
  }
  return stored->getPtr();
}
} // namespace __sycl_tool

namespace sycl {
inline namespace _V1 {
namespace detail {
template <class Kernel> struct __sycl_tool_hook {
  // Stands for the device's size in DPC++'s own assertion, which our comparison replaces.
  template <class Name> static constexpr unsigned long size() {
    using namespace __sycl_tool;
#ifdef __SYCL_TOOL_OWN_HOST
    constexpr hash_t stable = 0;
#else
    constexpr hash_t stable = __sycl_tool::hash(__builtin_sycl_unique_stable_name(Name));
#endif
    using launch = launched<key<Name>::value, bound_name<Name>(), stable, Kernel>;
    return void(&kept<launch>::mark), sizeof(launch) * 0 + sizeof(Kernel);
  }
};
} // namespace detail
} // namespace _V1
} // namespace sycl
