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
