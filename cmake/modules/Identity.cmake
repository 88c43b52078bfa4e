# For projects that look for a SYCL compiler by a language, or by the id of their C++ compiler.

# CMake's own SYCL language, and those that projects define, take their compiler from this variable.
function(_sycl_tool_offer_sycl_compiler)
  get_property(missing GLOBAL PROPERTY _SYCL_TOOL_MISSING)
  if(NOT missing AND "$ENV{SYCLCXX}" STREQUAL "")
    set(ENV{SYCLCXX} "${_SYCL_TOOL_DIR}/sycl-c++")
  endif()
endfunction()

# Runs after project(), when CMake has chosen its options by the compiler's true id.
macro(_sycl_tool_after_project)
  get_property(_sycl_tool_in_try_compile GLOBAL PROPERTY IN_TRY_COMPILE)
  if(CMAKE_CXX_COMPILER_ID MATCHES "^(GNU|Clang)$" AND NOT _sycl_tool_in_try_compile)
    if(SYCL_TOOL_INTEL_ID)
      set(CMAKE_CXX_COMPILER_ID IntelLLVM)
      _sycl_tool_fact(VERSION CMAKE_CXX_COMPILER_VERSION)
    else()
      _sycl_tool_watch_id()
    endif()
  endif()
  unset(_sycl_tool_in_try_compile)
endmacro()

function(_sycl_tool_watch_id)
  get_property(is_watched GLOBAL PROPERTY _SYCL_TOOL_LAST_READER SET)
  if(NOT is_watched)
    set_property(GLOBAL PROPERTY _SYCL_TOOL_LAST_READER "")
    variable_watch(CMAKE_CXX_COMPILER_ID _sycl_tool_id_is_read)
  endif()
endfunction()

# We cannot catch a project's error, so this comes before it: when such a file looks at the id.
function(_sycl_tool_id_is_read variable access value file)
  get_property(last GLOBAL PROPERTY _SYCL_TOOL_LAST_READER)
  cmake_path(IS_PREFIX CMAKE_SOURCE_DIR "${file}" is_projects)
  if(last STREQUAL "said" OR last STREQUAL file OR NOT is_projects OR NOT EXISTS "${file}")
    return()
  endif()
  set_property(GLOBAL PROPERTY _SYCL_TOOL_LAST_READER "${file}")
  file(READ "${file}" text)
  if(text MATCHES "(^|\n)[^#\n]*IntelLLVM" AND text MATCHES "SYCL|sycl|DPCPP|dpcpp" AND NOT text MATCHES "_sycl_tool_")
    _sycl_tool_suggest_intel_id("${file}")
  endif()
endfunction()

# A generator expression reads the id only when it is too late to say anything.
function(_sycl_tool_check_id_in_options target)
  get_property(last GLOBAL PROPERTY _SYCL_TOOL_LAST_READER)
  get_property(is_watched GLOBAL PROPERTY _SYCL_TOOL_LAST_READER SET)
  get_property(own TARGET "${target}" PROPERTY COMPILE_OPTIONS)
  get_property(passed_on TARGET "${target}" PROPERTY INTERFACE_COMPILE_OPTIONS)
  if(is_watched AND NOT last STREQUAL "said" AND "${own};${passed_on}" MATCHES "IntelLLVM.*-fsycl")
    _sycl_tool_suggest_intel_id("the target ${target}")
  endif()
endfunction()

function(_sycl_tool_suggest_intel_id reader)
  set_property(GLOBAL PROPERTY _SYCL_TOOL_LAST_READER said)
  message(NOTICE "sycl-tool: note: ${reader} looks for the compiler id IntelLLVM, and yours is "
                 "${CMAKE_CXX_COMPILER_ID}. If it stops, or builds without SYCL, set -DSYCL_TOOL_INTEL_ID=ON.")
endfunction()
