// Stands in for built-in functions that g++ lacks. A precompiled host header begins with it too.
#pragma GCC system_header

// Device code that was ported from CUDA is full of this hint, and the host never runs that code.
#if !defined(__clang__) && !defined(__builtin_assume)
#define __builtin_assume(condition) ((void)sizeof(!(condition)))
#endif
