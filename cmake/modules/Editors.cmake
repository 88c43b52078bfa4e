# Makes compile_commands.json readable to clangd and clang-tidy, which are plain clangs. Such a clang
# refuses Intel's options, takes a raw -fsycl to mean the device pass, and has no SYCL headers.

# Makes Intel's options in a variable look like macros. Our launchers take them for what they are.
function(_sycl_tool_hide variable)
  set(starts "fsycl|fno-sycl|fiopenmp|fp-model=|ftarget-|q[a-z]|mkl|tbb|-offload-|W[a-z=-]*sycl-tool-")
  string(REGEX REPLACE "(^|[ ;:])(-(${starts}))" "\\1-DSYCL_TOOL_OPTION=\\2" hidden "${${variable}}")
  set(${variable} "${hidden}" PARENT_SCOPE)
endfunction()

# It runs in the top folder's own scope, when the project has been read.
macro(_sycl_tool_hide_flags)
  if(CMAKE_EXPORT_COMPILE_COMMANDS)
    _sycl_tool_hide(CMAKE_CXX_FLAGS)
  endif()
endmacro()

# `options` are all that the target's C++ sources get.
function(_sycl_tool_serve_editors target options)
  get_property(own TARGET "${target}" PROPERTY COMPILE_OPTIONS)
  # Another language's compiler has no launcher of ours.
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  list(REMOVE_ITEM languages C CXX NONE)
  if(own AND NOT languages)
    _sycl_tool_hide(own)
    set_property(TARGET "${target}" PROPERTY COMPILE_OPTIONS "${own}")
  endif()

  if(NOT options MATCHES "-fsycl[ ;>]")
    return()
  endif()
  if(NOT TARGET SyclTool::ForEditors)
    _sycl_tool_header_options(headers)
    add_library(SyclTool::ForEditors INTERFACE IMPORTED GLOBAL)
    target_compile_options(SyclTool::ForEditors INTERFACE
      "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-fno-sycl -DSYCL_TOOL_FOR_EDITORS>" ${headers})
  endif()
  # Linked last, its options come last. The target's users and its export do not see it.
  set_property(TARGET "${target}" APPEND PROPERTY LINK_LIBRARIES SyclTool::ForEditors)
endfunction()
