// Stands in front of DPC++'s header of this name, which looks an unnamed kernel up by a builtin that
// only DPC++ has. In a host pass our key takes its place, and the integration header is written for
// the keys. Under DPC++ too: a lambda that only the host sees shifts the builtin's names.
#pragma once
#pragma GCC system_header

#if defined(__SYCL_TOOL_HOOK) && !defined(__SYCL_DEVICE_ONLY__)

#include <sycl_tool/keys.hpp>

namespace __sycl_tool {
struct piece {
  unsigned host, device, size;
};
// The integration header specializes this for a kernel whose captures must be moved.
template <hash_t Name> struct arrangement {
  static constexpr unsigned size = 0;
};

#ifndef __clang__
template <template <class U, U...> class Sequence, class T, T Count>
using make_integer_seq = Sequence<T, __integer_pack(Count)...>;
#define __make_integer_seq ::__sycl_tool::make_integer_seq
#endif
} // namespace __sycl_tool

#define __builtin_sycl_unique_stable_name(T) ::__sycl_tool::key<T>::text.digits
#define __builtin_strlen(name) (sizeof(::__sycl_tool::hexadecimal) - 1)
#include_next <sycl/detail/kernel_desc.hpp>
#undef __builtin_strlen
#undef __builtin_sycl_unique_stable_name
#undef __make_integer_seq

#else
#include_next <sycl/detail/kernel_desc.hpp>
#endif
