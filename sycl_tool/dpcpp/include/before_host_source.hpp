// The host pass reads this before the source. It is never precompiled.
#pragma GCC system_header

// g++ 12 forgets the option -Wno-attributes= when it loads a precompiled header.
#if __GNUC__ >= 12 && !defined(__clang__)
#pragma GCC diagnostic ignored_attributes "sycl::,intel::,cl::,clang::,__sycl_detail__::"
#endif

#include "sycl_tool/builtins.hpp"

#ifdef __SYCL_TOOL_TABLE
extern "C" __attribute__((visibility("hidden"))) const int __SYCL_TOOL_TABLE[];
namespace __sycl_tool {
namespace {
__attribute__((unused)) const int *linked_table() { return __SYCL_TOOL_TABLE; }
} // namespace
} // namespace __sycl_tool
#endif
