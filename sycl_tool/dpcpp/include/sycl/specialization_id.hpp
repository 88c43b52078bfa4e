// Stands in front of DPC++'s header of this name, and marks each constant's type.
#pragma once
#pragma GCC system_header
#include <sycl/detail/defines.hpp>
#include <sycl_tool/marks.hpp>

#define getDefaultValue()                                                                          \
  __sycl_tool_unused();                                                                            \
  static_assert(::__sycl_tool::marks<::__sycl_tool::specialization_constant<T>, T>);               \
  T getDefaultValue()
#include_next <sycl/specialization_id.hpp>
#undef getDefaultValue
