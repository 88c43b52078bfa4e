// Stands in front of DPC++'s header of this name, and marks each variable's type.
#pragma once
#pragma GCC system_header
// Before the macro, since they may have its word too.
#include <sycl/exception.hpp>
#include <sycl/ext/oneapi/device_global/properties.hpp>
#include <sycl/ext/oneapi/properties/properties.hpp>
#include <sycl/multi_ptr.hpp>
#include <sycl/pointers.hpp>
#include <sycl_tool/marks.hpp>

#include <type_traits>

#define is_trivially_destructible_v                                                                \
  true_type::value && ::__sycl_tool::marks<::__sycl_tool::device_global<T>, T> &&                  \
      std::is_trivially_destructible_v
#include_next <sycl/ext/oneapi/device_global/device_global.hpp>
#undef is_trivially_destructible_v
