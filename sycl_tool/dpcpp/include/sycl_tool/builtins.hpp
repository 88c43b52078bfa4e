// Stands in for built-in functions that g++ lacks. A precompiled host header begins with it too.
#pragma GCC system_header
#ifndef __SYCL_TOOL_BUILTINS
#define __SYCL_TOOL_BUILTINS

// Device code that was ported from CUDA is full of this hint, and the host never runs that code.
#if !defined(__clang__) && !defined(__builtin_assume)
#define __builtin_assume(condition) ((void)sizeof(!(condition)))
#endif

// Functions, so that both compilers read the same tokens. A library takes its branch for DPC++ under
// g++ too, and that may use any of these.
#ifndef __clang__
#ifdef __has_builtin
#define __SYCL_TOOL_LACKS(name) !__has_builtin(name)
#else
#define __SYCL_TOOL_LACKS(name) 1
#endif

#if __SYCL_TOOL_LACKS(__builtin_nontemporal_load)
template <class T> T __builtin_nontemporal_load(const T *from) { return *from; }
template <class Value, class T> void __builtin_nontemporal_store(Value value, T *to) { *to = value; }
#endif
#if __SYCL_TOOL_LACKS(__builtin_unpredictable)
inline long __builtin_unpredictable(long value) { return value; }
#endif

#define __SYCL_TOOL_ROTATIONS(bits)                                                                 \
  constexpr __UINT##bits##_TYPE__ __builtin_rotateleft##bits(__UINT##bits##_TYPE__ x, unsigned by) { \
    return x << by % bits | x >> -by % bits;                                                        \
  }                                                                                                 \
  constexpr __UINT##bits##_TYPE__ __builtin_rotateright##bits(__UINT##bits##_TYPE__ x, unsigned by) { \
    return __builtin_rotateleft##bits(x, -by);                                                      \
  }
#define __SYCL_TOOL_REVERSAL(bits)                                                                  \
  constexpr __UINT##bits##_TYPE__ __builtin_bitreverse##bits(__UINT##bits##_TYPE__ x, int left = bits) { \
    return left ? (x & 1ull) << (left - 1) | __builtin_bitreverse##bits(x >> 1, left - 1) : 0;      \
  }
#if __cplusplus >= 201103L && __SYCL_TOOL_LACKS(__builtin_rotateleft8)
__SYCL_TOOL_ROTATIONS(8) __SYCL_TOOL_ROTATIONS(16) __SYCL_TOOL_ROTATIONS(32) __SYCL_TOOL_ROTATIONS(64)
#endif
#if __cplusplus >= 201103L && __SYCL_TOOL_LACKS(__builtin_bitreverse8)
__SYCL_TOOL_REVERSAL(8) __SYCL_TOOL_REVERSAL(16) __SYCL_TOOL_REVERSAL(32) __SYCL_TOOL_REVERSAL(64)
#endif
#undef __SYCL_TOOL_REVERSAL
#undef __SYCL_TOOL_ROTATIONS
#undef __SYCL_TOOL_LACKS
#endif
#endif
