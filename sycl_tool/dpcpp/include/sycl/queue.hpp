// Stands in front of DPC++'s header of this name, which since 2026 launches without a handler too.
#pragma once
#pragma GCC system_header

#if __SYCL_TOOL_HOOK == 3 && !defined(__SYCL_DEVICE_ONLY__)
#include <sycl/handler.hpp>
#define KernelSize KernelSize * 0 + detail::__sycl_tool_hook<KernelType>::template size<KernelName>()
#endif
#include_next <sycl/queue.hpp>
#undef KernelSize
