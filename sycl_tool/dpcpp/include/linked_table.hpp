// Under link-time optimization, this names the table of kernels, which is different for each source.
#pragma GCC system_header

extern "C" __attribute__((weak, visibility("hidden"))) const int __SYCL_TOOL_TABLE[];
namespace __sycl_tool {
namespace {
__attribute__((unused)) const int *linked_table() { return __SYCL_TOOL_TABLE; }
} // namespace
} // namespace __sycl_tool
