# PRELINK: a static library is replaced, as soon as it is built, by one that holds finished images.

function(_sycl_tool_want_prelink target)
  get_target_property(type "${target}" TYPE)
  if(type MATCHES "^(OBJECT|INTERFACE)_LIBRARY$")
    message(FATAL_ERROR "add_sycl_to_target: PRELINK needs a STATIC library, and ${target} is not.")
  endif()
  get_target_property(wanted "${target}" _SYCL_TOOL_PRELINK)
  # Programs and shared libraries always hold their images.
  if(wanted OR NOT type STREQUAL "STATIC_LIBRARY")
    return()
  endif()
  set_property(TARGET "${target}" PROPERTY _SYCL_TOOL_PRELINK ON)
  _sycl_tool_fact(LIBRARIES libraries)
  list(TRANSFORM libraries REPLACE ".+" "$<BUILD_INTERFACE:\\0>")
  set_property(TARGET "${target}" APPEND PROPERTY INTERFACE_LINK_LIBRARIES
               ${libraries} "$<INSTALL_INTERFACE:SyclTool::Runtime>")
  # Only the target's own folder may add commands to it, and its links are known at the folder's end.
  get_target_property(folder "${target}" SOURCE_DIR)
  set(open "${CMAKE_CURRENT_SOURCE_DIR}")
  while(open AND NOT open STREQUAL folder)
    get_property(open DIRECTORY "${open}" PROPERTY PARENT_DIRECTORY)
  endwhile()
  if(NOT open)
    message(FATAL_ERROR "add_sycl_to_target: PRELINK adds a step to ${target}, which CMake allows only "
                        "in the target's own folder. Call it in ${folder}/CMakeLists.txt.")
  endif()
  cmake_language(EVAL CODE
    "cmake_language(DEFER DIRECTORY [==[${folder}]==] CALL _sycl_tool_prelink [==[${target}]==])")
endfunction()

function(_sycl_tool_prelink target)
  _sycl_tool_note_libraries("${target}")
  # The top folder runs it too, but under some settings that is installed before this one.
  _sycl_tool_run_at_install("describe-${target}" ALL_COMPONENTS)
  set(lenders "$<TARGET_GENEX_EVAL:${target},$<TARGET_PROPERTY:${target},_SYCL_TOOL_LENDERS>>")
  set(draft "$<TARGET_FILE_DIR:${target}>/prelinked/$<TARGET_FILE_NAME:${target}>")
  _sycl_tool_compiler_words(compiler)
  add_custom_command(TARGET "${target}" POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E make_directory "$<TARGET_FILE_DIR:${target}>/prelinked"
    COMMAND /bin/sh "${_SYCL_TOOL_DIR}/link" ${compiler} -fsycl-prelink
            "$<TARGET_FILE:${target}>" -o "${draft}"
            "$<$<BOOL:${lenders}>:-fsycl-prelink-from=$<JOIN:${lenders},;-fsycl-prelink-from=>>"
    COMMAND "${CMAKE_COMMAND}" -E rename "${draft}" "$<TARGET_FILE:${target}>"
    COMMAND_EXPAND_LISTS VERBATIM)
  # Its images hold its lenders' functions, and an archive is only rebuilt for an object of its own.
  set(trigger "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}-lenders-$<CONFIG>.cpp")
  add_custom_command(OUTPUT "${trigger}" COMMAND "${CMAKE_COMMAND}" -E touch "${trigger}"
                     DEPENDS "${lenders}" COMMENT "" VERBATIM)
  target_sources("${target}" PRIVATE "${trigger}")
endfunction()

# The static libraries below a target, whose device functions its kernels may call.
function(_sycl_tool_find_lenders target)
  _sycl_tool_linked_targets("${target}" linked)
  foreach(item IN LISTS linked)
    get_target_property(type "${item}" TYPE)
    if(type STREQUAL "STATIC_LIBRARY")
      set_property(TARGET "${target}" APPEND PROPERTY _SYCL_TOOL_LENDERS "$<TARGET_FILE:${item}>")
    endif()
  endforeach()
endfunction()
