// Stands in front of DPC++'s header of this name, and hooks the places in it where both a kernel's
// name and its object type are known. dpcpp/hooks.py says which __SYCL_TOOL_HOOK fits.
#pragma once
#pragma GCC system_header

#if defined(__SYCL_DEVICE_ONLY__)
#include <sycl_tool/device_hook.hpp>
#define CheckDeviceCopyable __sycl_tool_hook<KernelName>::template check

#elif defined(__SYCL_TOOL_HOOK)
// Before the macros, since it has their words too.
#include <sycl/accessor.hpp>
#include <sycl_tool/launches.hpp>

#if __SYCL_TOOL_HOOK == 1
#define getKernelSize()                                                                            \
  getKernelSize() * 0 + detail::__sycl_tool_hook<KernelType>::template size<KernelName>()
#elif __SYCL_TOOL_HOOK == 2
#define getKernelSize __sycl_tool_hook<KernelType>::template size
#define getPtr() getPtr() ? ::__sycl_tool::arguments_of<KernelName, KernelType>(MHostKernel) : nullptr
#else
#include <sycl/detail/compile_time_kernel_info.hpp>
#define KernelSize KernelSize * 0 + detail::__sycl_tool_hook<KernelType>::template size<KernelName>()
#endif
#endif

#include_next <sycl/handler.hpp>

#undef CheckDeviceCopyable
#undef getKernelSize
#undef getPtr
#undef KernelSize
