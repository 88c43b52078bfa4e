// Turns a type's name into numbers, which a dump or an object can show.
#pragma once
#pragma GCC system_header

namespace __sycl_tool {
using hash_t = unsigned long long;

#ifndef __SYCL_TOOL_OWN_HOST
// A name can have thousands of letters, and a loop over them is slow in a constant expression. So
// builtins pack eight into each word. The last word is 0.
template <unsigned Length> struct words {
  static constexpr unsigned count = (Length + 7) / 8;
  hash_t each[count + 1];
};

template <unsigned Length> constexpr words<Length> in_words(const char *text) {
  char letters[sizeof(words<Length>)] = {};
  __builtin_memcpy(letters, text, __builtin_strlen(text));
  return __builtin_bit_cast(words<Length>, letters);
}

// dpcpp/names.py computes the same.
constexpr hash_t hash(const hash_t *word) {
  hash_t value = 0;
  while (*word) {
    value = (value ^ *word++) * 0x9E3779B97F4A7C15;
    value ^= value >> 32;
  }
  return value;
}

template <class T> constexpr const char *mangled = __builtin_sycl_unique_stable_name(T);
template <class T> constexpr auto spelling = in_words<__builtin_strlen(mangled<T>)>(mangled<T>);
template <class T> constexpr hash_t name_of = hash(spelling<T>.each);
#endif
} // namespace __sycl_tool
