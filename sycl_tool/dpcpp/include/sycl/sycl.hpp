// Stands in front of DPC++'s header of this name. Upstream clang blames the user for the deprecated
// calls that SYCL's own templates make; the user's own calls still warn.
#pragma GCC system_header

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include_next <sycl/sycl.hpp>
#pragma GCC diagnostic pop

// AdaptiveCpp's header includes these, and its users rely on that.
#ifdef __SYCL_TOOL_ADAPTIVECPP
#include <cassert>
#include <cmath>
#include <iostream>
#endif

// In oneDPL's `accessor name(sycl::range(count), handler);`, g++ before 15 takes the first argument
// for a parameter's declaration. Parentheses settle it.
#if !defined(__clang__) && __GNUC__ < 15
#define __local_histogram(size, ...) __local_histogram((size), ##__VA_ARGS__)
#define __extra_SLM(size, ...) __extra_SLM((size), ##__VA_ARGS__)
#endif
