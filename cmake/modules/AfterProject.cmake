# The toolchain file's CMAKE_PROJECT_INCLUDE.
_sycl_tool_after_project()
foreach(_sycl_tool_file IN LISTS _SYCL_TOOL_PROJECT_INCLUDE)
  include("${_sycl_tool_file}")
endforeach()
