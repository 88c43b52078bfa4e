// Stands in front of DPC++'s header of this name, and hooks the places in it where both a kernel's
// name and its object type are known. The hooks feed the layout check; they generate no code.
#pragma once
#pragma GCC system_header

#include <sycl/detail/kernel_desc.hpp>

namespace __sycl_tool {
// FNV-1a, as compile/layout.py computes it.
constexpr unsigned long long hash(const char *text) {
  unsigned long long value = 14695981039346656037ULL;
  while (*text) value = (value ^ static_cast<unsigned char>(*text++)) * 1099511628211ULL;
  return value;
}

// Clang's record layout dump shows this type with every member of the kernel object.
template <unsigned long long Name, unsigned long long Type, class Kernel> struct dumped {
  Kernel object;
};
} // namespace __sycl_tool

#if defined(__SYCL_DEVICE_ONLY__)

#if __has_include(<sycl/detail/is_device_copyable.hpp>)
#include <sycl/detail/is_device_copyable.hpp>
#else
#include <sycl/types.hpp>
#endif

namespace sycl {
inline namespace _V1 {
namespace detail {
template <class Name> struct __sycl_tool_hook {
  template <class Kernel> static void check() {
    CheckDeviceCopyable<Kernel>();
    constexpr auto name = __sycl_tool::hash(__builtin_sycl_unique_stable_name(Name));
    constexpr auto type = __sycl_tool::hash(__builtin_sycl_unique_stable_name(Kernel));
    static_assert(sizeof(__sycl_tool::dumped<name, type, Kernel>) > 0);
  }
};
} // namespace detail
} // namespace _V1
} // namespace sycl
#define CheckDeviceCopyable __sycl_tool_hook<KernelName>::template check

#elif defined(__SYCL_TOOL_HOOK)

namespace sycl {
inline namespace _V1 {
namespace detail {
template <class Kernel> struct __sycl_tool_hook {
  // Stands for the device's size in DPC++'s own assertion, which ours replaces.
  template <class Name> static constexpr unsigned long size() {
    constexpr auto name = __sycl_tool::hash(KernelInfo<Name>::getName());
#ifdef __clang__
    static_assert(sizeof(__sycl_tool::dumped<name, 0, Kernel>) > 0);
#endif
    static_assert(__sycl_tool::expected<name>::template checked<Kernel>());
    return sizeof(Kernel);
  }
};
} // namespace detail
} // namespace _V1
} // namespace sycl

#if __SYCL_TOOL_HOOK == 1
#define getKernelSize __sycl_tool_hook<KernelType>::template size
#else
#define getKernelSize()                                                                            \
  getKernelSize() * 0 + detail::__sycl_tool_hook<KernelType>::template size<KernelName>()
#endif

#endif

// The kernels behind fill and copy get names, so that a file can use them and stay on its own host
// compiler. Only a file that fills with a local type needs them unnamed.
#include <sycl/kernel.hpp>
#pragma push_macro("__SYCL_UNNAMED_LAMBDA__")
#ifndef __SYCL_TOOL_UNNAMED_BUILTINS
#undef __SYCL_UNNAMED_LAMBDA__
#endif
#include_next <sycl/handler.hpp>
#pragma pop_macro("__SYCL_UNNAMED_LAMBDA__")

#undef CheckDeviceCopyable
#undef getKernelSize
