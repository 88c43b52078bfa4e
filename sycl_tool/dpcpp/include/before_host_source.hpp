// The host pass reads this before the source. A header that the project precompiles begins with it.
#pragma GCC system_header

// g++ 12 forgets the option -Wno-attributes= when it loads a precompiled header.
#if __GNUC__ >= 12 && !defined(__clang__)
#pragma GCC diagnostic ignored_attributes "sycl::,intel::,cl::,clang::,__sycl_detail__::"
#endif

#include "sycl_tool/builtins.hpp"
