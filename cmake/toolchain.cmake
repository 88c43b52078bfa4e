# cmake -B build -DCMAKE_TOOLCHAIN_FILE="$(sycl-tool cmake-toolchain)"
#
# The project keeps its compilers. Its compiles and links pass through sycl-tool's launchers.

if(NOT DEFINED SYCL_TOOL_CHAINLOAD_TOOLCHAIN_FILE)
  set(SYCL_TOOL_CHAINLOAD_TOOLCHAIN_FILE "$ENV{SYCL_TOOL_CHAINLOAD_TOOLCHAIN_FILE}"
      CACHE FILEPATH "Another toolchain file to load, such as vcpkg's or Conan's")
endif()
if(SYCL_TOOL_CHAINLOAD_TOOLCHAIN_FILE)
  get_filename_component(SYCL_TOOL_CHAINLOAD_TOOLCHAIN_FILE "${SYCL_TOOL_CHAINLOAD_TOOLCHAIN_FILE}"
                         ABSOLUTE BASE_DIR "${CMAKE_SOURCE_DIR}")
  include("${SYCL_TOOL_CHAINLOAD_TOOLCHAIN_FILE}" NO_POLICY_SCOPE)
endif()

include("${CMAKE_CURRENT_LIST_DIR}/SyclToolConfig.cmake")

# A try_compile reads this file again, and knows only these variables.
list(APPEND CMAKE_TRY_COMPILE_PLATFORM_VARIABLES SYCL_TOOL_CHAINLOAD_TOOLCHAIN_FILE _SYCL_TOOL_DIR)
list(REMOVE_DUPLICATES CMAKE_TRY_COMPILE_PLATFORM_VARIABLES)

_sycl_tool_find_intel_compilers()

if(NOT CMAKE_PROJECT_INCLUDE MATCHES "/AfterProject.cmake$")
  set(_SYCL_TOOL_PROJECT_INCLUDE "${CMAKE_PROJECT_INCLUDE}")
  set(CMAKE_PROJECT_INCLUDE "${CMAKE_CURRENT_LIST_DIR}/modules/AfterProject.cmake")
endif()
