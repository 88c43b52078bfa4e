# Intel's older package makes every C++ source SYCL.
include("${CMAKE_CURRENT_LIST_DIR}/IntelSYCL.cmake")
_sycl_tool_serve(IntelSYCL Intel::SYCL_CXX)
if(NOT CMAKE_CXX_FLAGS MATCHES "-fsycl( |$)")
  string(APPEND CMAKE_CXX_FLAGS " -fsycl")
endif()
