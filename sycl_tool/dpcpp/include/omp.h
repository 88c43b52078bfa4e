// Lets DPC++, which ships no omp.h, read GCC's: older clangs refuse this attribute's argument.
#pragma GCC system_header

#ifdef __clang__
#define __malloc__(deallocator) __malloc__
#endif
#include_next <omp.h>
#undef __malloc__
