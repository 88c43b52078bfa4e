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

namespace __sycl_tool {
// The integration header specializes this for each kernel whose layout needs checking.
template <unsigned long long Name> struct expected {
  template <class Kernel> static constexpr bool checked() { return true; }
};
} // namespace __sycl_tool
