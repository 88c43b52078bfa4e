// Stands in front of DPC++'s header of this name, where both a kernel's name and its object type are
// known. In a host pass, an edited copy of that header follows; see dpcpp/edited_headers.py.
#pragma once
#pragma GCC system_header

#if defined(__SYCL_DEVICE_ONLY__)
#include <sycl_tool/device_hook.hpp>
#define CheckDeviceCopyable __sycl_tool_hook<KernelName>::template check
#elif defined(__SYCL_TOOL_HOOK)
#include <sycl/accessor.hpp>
#include <sycl_tool/launches.hpp>
#endif

// See sycl.hpp for this warning.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include_next <sycl/handler.hpp>
#pragma GCC diagnostic pop

#undef CheckDeviceCopyable
