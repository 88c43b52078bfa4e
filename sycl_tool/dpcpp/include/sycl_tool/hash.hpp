#pragma once
#pragma GCC system_header

namespace __sycl_tool {
using hash_t = unsigned long long;

// FNV-1a, as dpcpp/names.py computes it.
constexpr hash_t hash(const char *text) {
  hash_t value = 14695981039346656037ULL;
  while (*text)
    value = (value ^ static_cast<unsigned char>(*text++)) * 1099511628211ULL;
  return value;
}
} // namespace __sycl_tool
