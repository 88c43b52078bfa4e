# Under icpx, SYCL's and OpenCL's files lie beside the compiler, and projects look for them there.
#
# Once a file that speaks of SYCL has read the compiler's path, the toolchain's folders are searched
# after the system's. A project with no SYCL finds nothing that it would not find without us.

function(_sycl_tool_watch_compiler)
  get_property(in_try_compile GLOBAL PROPERTY IN_TRY_COMPILE)
  if(NOT in_try_compile)
    variable_watch(CMAKE_CXX_COMPILER _sycl_tool_compiler_is_read)
  endif()
endfunction()

function(_sycl_tool_compiler_is_read variable access value file)
  get_property(libraries GLOBAL PROPERTY _SYCL_TOOL_LIBRARY_DIR)
  get_property(headers GLOBAL PROPERTY _SYCL_TOOL_HEADERS_DIR)
  if(NOT access STREQUAL "READ_ACCESS" OR NOT libraries OR libraries IN_LIST CMAKE_SYSTEM_LIBRARY_PATH)
    return()
  endif()
  _sycl_tool_text_of("${file}" text)
  if(text MATCHES "CMAKE_CXX_COMPILER[^_]" AND text MATCHES "SYCL|[^_]sycl|DPCPP|dpcpp|icpx")
    set(CMAKE_SYSTEM_LIBRARY_PATH ${CMAKE_SYSTEM_LIBRARY_PATH} "${libraries}" PARENT_SCOPE)
    set(CMAKE_SYSTEM_INCLUDE_PATH ${CMAKE_SYSTEM_INCLUDE_PATH} "${headers}" "${headers}/sycl" PARENT_SCOPE)
  endif()
endfunction()

# The text of one of the project's files, and nothing for one of CMake's or ours.
function(_sycl_tool_text_of file result)
  set(text "")
  cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH ours)
  cmake_path(IS_PREFIX ours "${file}" is_ours)
  cmake_path(IS_PREFIX CMAKE_ROOT "${file}" is_cmakes)
  if(EXISTS "${file}" AND NOT is_ours AND NOT is_cmakes AND NOT file MATCHES "/CMakeFiles/")
    file(READ "${file}" text)
  endif()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()
