// Ends the preprocessing of a source where it includes SYCL, to show what comes before.
__sycl_tool_reached
#ifndef __SYCL_TOOL_GOES_ON
#include <__sycl_tool_stops_here>
#endif
