// Stands in front of DPC++'s header of this name, where a device pass checks kernels since 2025.2.
#pragma once
#pragma GCC system_header

#pragma push_macro("CheckDeviceCopyable")
#if defined(__SYCL_DEVICE_ONLY__) && !defined(CheckDeviceCopyable)
#include <sycl_tool/device_hook.hpp>
#define CheckDeviceCopyable __sycl_tool_hook<KernelName>::template check
#endif
#include_next <sycl/detail/kernel_launch_helper.hpp>
#pragma pop_macro("CheckDeviceCopyable")
