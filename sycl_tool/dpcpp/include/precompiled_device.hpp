// The device pass reads this before the headers that it precompiles.
//
// Clang crashes when it reads back the four reflection builtins that DPC++'s device-copyable check
// uses. Here they become templates, which after_precompiled_device.hpp defines with the builtins.

namespace __sycl_tool {
template <class T> struct parts;
template <class T, unsigned Index> struct field;
template <class T, unsigned Index> struct base;
} // namespace __sycl_tool

#define __builtin_num_fields(T) ::__sycl_tool::parts<T>::fields
#define __builtin_num_bases(T) ::__sycl_tool::parts<T>::bases
#define __builtin_field_type(T, Index) ::__sycl_tool::field<T, Index>::value
#define __builtin_base_type(T, Index) ::__sycl_tool::base<T, Index>::value
