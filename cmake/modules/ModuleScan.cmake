# Lets CMake's scan for C++20 modules read SYCL sources. It runs the compiler with no launcher.

# Runs after project(), which has set the scan's command.
macro(_sycl_tool_route_module_scan)
  if(CMAKE_CXX_SCANDEP_SOURCE MATCHES "^<CMAKE_CXX_COMPILER>" AND NOT CMAKE_CXX_COMPILER_ARG1)
    string(PREPEND CMAKE_CXX_SCANDEP_SOURCE "/bin/sh \"${_SYCL_TOOL_DIR}/compile\" -- ")
  endif()
endmacro()

# A source with SYCL cannot use modules, and scanning it would read sycl.hpp once more.
function(_sycl_tool_spare_module_scan target)
  get_property(is_chosen TARGET "${target}" PROPERTY CXX_SCAN_FOR_MODULES SET)
  _sycl_tool_linked_targets("${target}" linked)
  foreach(item IN ITEMS "${target}" ${linked})
    get_property(modules TARGET "${item}" PROPERTY CXX_MODULE_SETS)
    get_property(imported_modules TARGET "${item}" PROPERTY INTERFACE_CXX_MODULE_SETS)
    if(is_chosen OR modules OR imported_modules)
      return()
    endif()
  endforeach()
  set_property(TARGET "${target}" PROPERTY CXX_SCAN_FOR_MODULES OFF)
endfunction()
