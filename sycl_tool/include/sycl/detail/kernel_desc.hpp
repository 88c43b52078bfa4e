// Stands in front of DPC++'s header of this name.
//
// Every pass defines __SYCL_UNNAMED_LAMBDA__, so that user code sees the same macros. Under it the
// real header uses a builtin that only DPC++ has, so it is hidden from other host compilers here.
#pragma once
#pragma GCC system_header

#pragma push_macro("__SYCL_UNNAMED_LAMBDA__")
#ifdef __SYCL_TOOL_OWN_HOST
#undef __SYCL_UNNAMED_LAMBDA__
#endif
#include_next <sycl/detail/kernel_desc.hpp>
#pragma pop_macro("__SYCL_UNNAMED_LAMBDA__")
