// The templates that precompiled_device.hpp declares.
#pragma GCC system_header

#undef __builtin_num_fields
#undef __builtin_num_bases
#undef __builtin_field_type
#undef __builtin_base_type

namespace __sycl_tool {
template <class T> struct parts {
  static constexpr unsigned fields = __builtin_num_fields(T);
  static constexpr unsigned bases = __builtin_num_bases(T);
};
template <class T, unsigned Index> struct field {
  static decltype(__builtin_field_type(T, Index)) value;
};
template <class T, unsigned Index> struct base {
  static decltype(__builtin_base_type(T, Index)) value;
};
} // namespace __sycl_tool

// Clang learns the aspects when it parses their enum, and without them no kernel is marked as needing
// fp64 or fp16. It does not parse a precompiled enum, so it gets this copy.
namespace __sycl_tool {
#define __SYCL_ASPECT(ASPECT, ID) ASPECT = ID,
#define __SYCL_ASPECT_DEPRECATED(ASPECT, ID, MESSAGE) ASPECT = ID,
#define __SYCL_ASPECT_DEPRECATED_ALIAS(ASPECT, ID, MESSAGE) ASPECT = ID,
enum class [[__sycl_detail__::sycl_type(aspect)]] aspect {
#include <sycl/info/aspects.def>
#include <sycl/info/aspects_deprecated.def>
};
#undef __SYCL_ASPECT
#undef __SYCL_ASPECT_DEPRECATED
#undef __SYCL_ASPECT_DEPRECATED_ALIAS
} // namespace __sycl_tool
