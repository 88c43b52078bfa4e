// Stands in front of DPC++'s header of this name. In a host pass, an edited copy of that header
// follows, whose KernelInfo reads a slot.
#pragma once
#pragma GCC system_header

#pragma push_macro("__SYCL_UNNAMED_LAMBDA__")
#if defined(__SYCL_TOOL_OWN_HOST) || (defined(__SYCL_TOOL_HOOK) && !defined(__SYCL_DEVICE_ONLY__))
// With this macro, the header would use a builtin that only DPC++ has.
#undef __SYCL_UNNAMED_LAMBDA__
#endif
#include_next <sycl/detail/kernel_desc.hpp>
#pragma pop_macro("__SYCL_UNNAMED_LAMBDA__")
