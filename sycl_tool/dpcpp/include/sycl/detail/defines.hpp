// Stands in front of DPC++'s header of this name, which warns that g++ lacks __builtin_assume.
// The rest of SYCL must see the macro: with it, the host refuses a range too large for the device.
#pragma once
#pragma GCC system_header

#pragma push_macro("__SYCL_ID_QUERIES_FIT_IN_INT__")
#ifdef __SYCL_TOOL_OWN_HOST
#undef __SYCL_ID_QUERIES_FIT_IN_INT__
#endif
#include_next <sycl/detail/defines.hpp>
#pragma pop_macro("__SYCL_ID_QUERIES_FIT_IN_INT__")
