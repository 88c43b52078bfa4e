# find_package(SyclTool), and the body of the toolchain file.

if(CMAKE_VERSION VERSION_LESS 3.25)
  message(FATAL_ERROR "sycl-tool needs CMake 3.25 or later, and this is ${CMAKE_VERSION}.")
endif()

# The scan for C++20 modules runs the compiler without its launcher, and so without SYCL.
if(NOT DEFINED CMAKE_CXX_SCAN_FOR_MODULES)
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
endif()

get_property(_sycl_tool_loaded GLOBAL PROPERTY _SYCL_TOOL_MISSING SET)
if(NOT _sycl_tool_loaded)
  cmake_policy(PUSH)
  cmake_policy(VERSION 3.25)
  foreach(_sycl_tool_module Settings Targets Prelink Bundle Launchers Editors Packages Libraries Identity
                            ExecuteProcess Export)
    include("${CMAKE_CURRENT_LIST_DIR}/modules/${_sycl_tool_module}.cmake")
  endforeach()
  _sycl_tool_start()
  _sycl_tool_redirect_packages()
  _sycl_tool_offer_libraries()
  _sycl_tool_offer_sycl_compiler()
  _sycl_tool_after_project()
  cmake_language(DEFER DIRECTORY "${CMAKE_SOURCE_DIR}" CALL _sycl_tool_finish_last)
  cmake_policy(POP)
endif()
unset(_sycl_tool_loaded)
