// The same as ../sycl.hpp, for a source that includes one of SYCL's smaller headers.
__sycl_tool_reached
#ifndef __SYCL_TOOL_GOES_ON
#include <__sycl_tool_stops_here>
#endif
