# The SYCL_TOOL_* settings, and the Python that turns them into launchers.

set_property(GLOBAL PROPERTY _SYCL_TOOL_SETTINGS
  COMPILER TARGETS HOST_COMPILER DEVICE_FLAGS STRICT_HOST INTEL_ID OPENMP_COMPILER
  CACHE CACHE_DIR CACHE_SIZE RECORDS_DIR JOBS VERBOSE)

function(_sycl_tool_start)
  get_property(in_try_compile GLOBAL PROPERTY IN_TRY_COMPILE)
  if(in_try_compile AND _SYCL_TOOL_DIR)
    include("${_SYCL_TOOL_DIR}/facts.cmake")
    return()
  endif()
  set(_SYCL_TOOL_DIR "${CMAKE_BINARY_DIR}/CMakeFiles/sycl-tool" CACHE INTERNAL "")
  get_property(names GLOBAL PROPERTY _SYCL_TOOL_SETTINGS)
  foreach(name IN LISTS names)
    if(NOT DEFINED SYCL_TOOL_${name})
      set(SYCL_TOOL_${name} "$ENV{SYCL_TOOL_${name}}" CACHE STRING "See sycl-tool's reference")
    endif()
  endforeach()
  _sycl_tool_configure()
endfunction()

# The Python package's folder: above these files in a wheel, and beside them in a checkout.
function(_sycl_tool_package result)
  cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH package)
  cmake_path(GET package PARENT_PATH package)
  if(NOT EXISTS "${package}/configure.py")
    set(package "${package}/sycl_tool")
  endif()
  set(${result} "${package}" PARENT_SCOPE)
endfunction()

# Runs configure.py with the settings as they now stand. Arguments are passed on.
function(_sycl_tool_configure)
  _sycl_tool_package(package)
  # The environment that holds the package, a checkout's own, or any: the core needs no library.
  find_program(_SYCL_TOOL_PYTHON NAMES python3 python NAMES_PER_DIR NO_CACHE NO_CMAKE_FIND_ROOT_PATH
    HINTS "${package}/../../../../bin" "${package}/../.venv/bin" VALIDATOR _sycl_tool_check_python)
  if(NOT _SYCL_TOOL_PYTHON)
    message(FATAL_ERROR "sycl-tool needs Python 3.10 or later, and found none. Put one on PATH.")
  endif()

  list(JOIN CMAKE_CXX_COMPILER " " cxx)
  set(ENV{_SYCL_TOOL_CXX} "${cxx}")
  get_property(names GLOBAL PROPERTY _SYCL_TOOL_SETTINGS)
  foreach(name IN LISTS names)
    set(outer_${name} "$ENV{SYCL_TOOL_${name}}")
    set(value "${SYCL_TOOL_${name}}")
    if(name MATCHES "^(HOST_COMPILER|OPENMP_COMPILER|DEVICE_FLAGS)$")
      list(JOIN value " " value)
    endif()
    if(NOT value STREQUAL "")
      set(ENV{SYCL_TOOL_${name}} "${value}")
    endif()
  endforeach()
  execute_process(
    COMMAND "${_SYCL_TOOL_PYTHON}" -I -S "${package}/configure.py" "${_SYCL_TOOL_DIR}" ${ARGN}
    RESULT_VARIABLE failed ERROR_VARIABLE said)
  foreach(name IN LISTS names)
    set(ENV{SYCL_TOOL_${name}} "${outer_${name}}")
  endforeach()
  unset(ENV{_SYCL_TOOL_CXX})
  if(failed)
    message(FATAL_ERROR "${said}")
  endif()
  include("${_SYCL_TOOL_DIR}/facts.cmake")
endfunction()

function(_sycl_tool_check_python result python)
  execute_process(COMMAND "${python}" -I -S -c "import sys; sys.exit(sys.version_info < (3, 10))"
                  RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# Says why there is no DPC++, if there is none. The project may have named one since the last look.
function(_sycl_tool_missing result)
  get_property(missing GLOBAL PROPERTY _SYCL_TOOL_MISSING)
  get_property(cxx GLOBAL PROPERTY _SYCL_TOOL_CXX)
  get_property(in_try_compile GLOBAL PROPERTY IN_TRY_COMPILE)
  if(NOT in_try_compile AND (missing OR NOT cxx STREQUAL "${CMAKE_CXX_COMPILER}"))
    _sycl_tool_configure()
    get_property(missing GLOBAL PROPERTY _SYCL_TOOL_MISSING)
  endif()
  set(${result} "${missing}" PARENT_SCOPE)
endfunction()

# Reads one of the facts that configure.py has of DPC++.
function(_sycl_tool_fact name result)
  _sycl_tool_missing(missing)
  if(missing)
    message(FATAL_ERROR "sycl-tool: error: ${missing}")
  endif()
  get_property(value GLOBAL PROPERTY _SYCL_TOOL_${name})
  set(${result} "${value}" PARENT_SCOPE)
endfunction()

# A project may pick DPC++ by name, and the one that sycl-tool installed is not on PATH. To a SYCL
# project, clang++ is a name of DPC++ too.
function(_sycl_tool_find_intel_compilers)
  set(driver_C icx)
  set(driver_CXX icpx)
  foreach(language C CXX)
    set(name "${CMAKE_${language}_COMPILER}")
    if(name MATCHES "^(icx|icpx|dpcpp|clang|clang\\+\\+)$")
      find_program(on_path_${language} "${name}" NO_CACHE)
      if(NOT on_path_${language})
        _sycl_tool_fact(DPCPP dpcpp)
        if(name MATCHES "^clang")
          message(STATUS "sycl-tool: there is no ${name} on PATH, so DPC++ stands in for it")
          set(name ${driver_${language}})
        endif()
        cmake_path(REPLACE_FILENAME dpcpp "${name}")
        set(CMAKE_${language}_COMPILER "${dpcpp}" PARENT_SCOPE)
      endif()
    endif()
  endforeach()
endfunction()
