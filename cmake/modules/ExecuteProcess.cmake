# A project may run its C++ compiler while it configures, with -fsycl or to learn who made it. No launcher
# applies there, so this wrapper of execute_process adds ours to such a command, and passes all else on.

if(NOT COMMAND _execute_process)
  function(execute_process)
    set(_sycl_tool_launcher "")
    set(_sycl_tool_dpcpp "")
    if(";${ARGV}" MATCHES ";-fsycl")
      set(_sycl_tool_launcher "/bin/sh \"\${_SYCL_TOOL_DIR}/link\" --")
    elseif(SYCL_TOOL_INTEL_ID AND CMAKE_CXX_COMPILER_ID STREQUAL "IntelLLVM"
           AND ";${ARGV};" MATCHES ";(--version|-V|-dumpversion|-dM|-v);")
      _sycl_tool_fact(DPCPP _sycl_tool_dpcpp)
    endif()
    set(_sycl_tool_call "")
    set(_sycl_tool_results "")
    set(_sycl_tool_keyword "")
    math(EXPR _sycl_tool_last "${ARGC} - 1")
    foreach(_sycl_tool_index RANGE ${_sycl_tool_last})
      set(_sycl_tool_word "${ARGV${_sycl_tool_index}}")
      if((_sycl_tool_launcher OR _sycl_tool_dpcpp) AND _sycl_tool_keyword STREQUAL "COMMAND"
         AND _sycl_tool_word STREQUAL CMAKE_CXX_COMPILER)
        string(APPEND _sycl_tool_call " ${_sycl_tool_launcher}")
        if(_sycl_tool_dpcpp)
          set(ARGV${_sycl_tool_index} "${_sycl_tool_dpcpp}")
        endif()
      elseif(_sycl_tool_keyword MATCHES "^(RESULTS?|OUTPUT|ERROR)_VARIABLE$")
        list(APPEND _sycl_tool_results "${_sycl_tool_word}")
      endif()
      # Each argument is named and not spelled out, so that empty ones and semicolons survive.
      string(APPEND _sycl_tool_call " \"\${ARGV${_sycl_tool_index}}\"")
      set(_sycl_tool_keyword "${_sycl_tool_word}")
    endforeach()
    cmake_language(EVAL CODE "__execute_process(${_sycl_tool_call})")
    return(PROPAGATE ${_sycl_tool_results})
  endfunction()
  # This moves CMake's own command to __execute_process, where a project's wrapper leaves it alone.
  function(_execute_process)
  endfunction()
endif()
