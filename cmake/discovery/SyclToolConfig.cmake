# Installed in <prefix>/share/cmake/SyclTool, where find_package(SyclTool) looks by itself.

execute_process(
  COMMAND "${CMAKE_CURRENT_LIST_DIR}/../../../bin/sycl-tool" cmake-toolchain
  OUTPUT_VARIABLE _sycl_tool_toolchain OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
get_filename_component(_sycl_tool_folder "${_sycl_tool_toolchain}" DIRECTORY)
include("${_sycl_tool_folder}/SyclToolConfig.cmake")
