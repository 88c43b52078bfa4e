// Gives the host pass a key for each type that names a kernel, since a lambda has no name that two
// compilers share. A key is a family, which dpcpp/keys.py can foresee, and an ordinal within it.
#pragma once
#pragma GCC system_header

#include <sycl_tool/hash.hpp>

namespace __sycl_tool {
constexpr bool starts(const char *text, const char *prefix) {
  while (*prefix && *text == *prefix) ++text, ++prefix;
  return !*prefix;
}

struct spelling {
  // Of the last word before any bracket, which is a function's or a template's name.
  hash_t head = 0;
  unsigned lambdas = 0;
  bool takes_nothing = false;

  constexpr spelling(const char *text) {
    while (*text++ != '=') {}
    const char *word = ++text, *end = text;
    for (; *end && *end != '(' && *end != '<' && *end != '[' && *end != ']'; ++end)
      if (*end == ':') word = end + 1;
    head = hash(word, end);
    for (; *text; ++text)
      if (*text == 'l' && (starts(text, "lambda(") || starts(text, "lambda at "))) {
        ++lambdas;
        takes_nothing = text[7] == ')';
      }
  }
};

template <class T> constexpr unsigned family() {
  constexpr spelling text(__PRETTY_FUNCTION__);
  unsigned size = 0;
  // Any other type may be a mere name, which must not be instantiated.
  if constexpr (text.lambdas > 0) size = sizeof(T);
#ifdef __clang__
  return size;
#else
  return unsigned(text.head) + (size << 8) + (text.lambdas << 1) + text.takes_nothing;
#endif
}

// A counter: instantiating `take` defines the function that its `slot` declares.
template <unsigned Family, unsigned N> struct slot { friend constexpr auto taken(slot); };
template <unsigned Family, unsigned N> struct take {
  friend constexpr auto taken(slot<Family, N>) { return true; }
};
template <class T, class Slot, bool = taken(Slot{})> constexpr bool is_taken(int) { return true; }
template <class T, class Slot> constexpr bool is_taken(long) { return false; }

template <class T, unsigned Family, unsigned Low, unsigned Step> constexpr unsigned first_free() {
  if constexpr (Step == 0)
    return Low + 0 * sizeof(take<Family, Low>);
  else if constexpr (is_taken<T, slot<Family, Low + Step - 1>>(0))
    return first_free<T, Family, Low + Step, Step / 2>();
  else
    return first_free<T, Family, Low, Step / 2>();
}

namespace {
// Its symbol shows the host compiler's own mangled name for the type.
template <hash_t Key, class T> struct keyed { __attribute__((used)) static inline char mark; };
} // namespace

struct hexadecimal {
  char digits[13] = {};
  constexpr hexadecimal(hash_t value) {
    for (int i = 11; i >= 0; --i, value >>= 4) digits[i] = "0123456789abcdef"[value & 15];
  }
};

template <class T> struct key {
  static constexpr hash_t value = hash_t(family<T>()) << 16 | first_free<T, family<T>(), 0, 4096>();
  static constexpr hexadecimal text{(void(&keyed<value, T>::mark), value)};
};
} // namespace __sycl_tool
