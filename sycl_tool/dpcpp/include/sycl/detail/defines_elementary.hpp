// Stands in front of DPC++'s header of this name, which takes SYCL_LANGUAGE_VERSION to mean that the
// compiler is clang.
#pragma once
#pragma GCC system_header

#pragma push_macro("SYCL_LANGUAGE_VERSION")
#ifdef __SYCL_TOOL_OWN_HOST
#undef SYCL_LANGUAGE_VERSION
#endif
#include_next <sycl/detail/defines_elementary.hpp>
#pragma pop_macro("SYCL_LANGUAGE_VERSION")
