# The toolchain file's CMAKE_PROJECT_INCLUDE.
_sycl_tool_after_project()
_sycl_tool_route_module_scan()
# As CMake itself includes them, so that their policies hold in the project.
foreach(_sycl_tool_file IN LISTS _SYCL_TOOL_PROJECT_INCLUDE)
  include("${_sycl_tool_file}" NO_POLICY_SCOPE)
endforeach()
