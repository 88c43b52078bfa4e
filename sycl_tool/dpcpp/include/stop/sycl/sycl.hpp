// Ends the preprocessing of a source where it includes SYCL, to show what comes before.
__sycl_tool_reached
#ifndef __SYCL_TOOL_GOES_ON
#include <__sycl_tool_stops_here>
#endif
// What follows may test these macros.
#include <sycl/feature_test.hpp>
#include <sycl/version.hpp>
