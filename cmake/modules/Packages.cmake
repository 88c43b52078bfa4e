# Answers find_package for the SYCL set-ups that projects were written for.

function(_sycl_tool_redirect_packages)
  if(NOT CMAKE_FIND_PACKAGE_REDIRECTS_DIR)
    return()
  endif()
  cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH root)
  foreach(pair IN ITEMS intelsycl=packages/IntelSYCL inteldpcpp=packages/IntelDPCPP
      adaptivecpp=packages/AdaptiveCpp hipsycl=packages/AdaptiveCpp opensycl=packages/AdaptiveCpp
      sycltool=SyclToolConfig)
    string(REGEX MATCH "(.*)=(.*)" _ "${pair}")
    set(stem "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${CMAKE_MATCH_1}-config")
    file(WRITE "${stem}.cmake" "include([==[${root}/${CMAKE_MATCH_2}.cmake]==])\n")
    file(WRITE "${stem}-version.cmake"
         "set(PACKAGE_VERSION_COMPATIBLE TRUE)\nset(PACKAGE_VERSION_EXACT TRUE)\n")
  endforeach()
endfunction()

# `meaning` says whose add_sycl_to_target the project expects. Further arguments name imported
# targets that give SYCL's headers.
function(_sycl_tool_serve meaning)
  _sycl_tool_fact(DPCPP dpcpp)
  _sycl_tool_fact(INCLUDE_DIR include_dir)
  get_property(said GLOBAL PROPERTY _SYCL_TOOL_SERVED_${CMAKE_FIND_PACKAGE_NAME})
  if(NOT said AND NOT ${CMAKE_FIND_PACKAGE_NAME}_FIND_QUIETLY)
    message(STATUS "sycl-tool: DPC++ serves find_package(${CMAKE_FIND_PACKAGE_NAME}): ${dpcpp}")
    set_property(GLOBAL PROPERTY _SYCL_TOOL_SERVED_${CMAKE_FIND_PACKAGE_NAME} ON)
  endif()
  set_property(GLOBAL PROPERTY _SYCL_TOOL_MEANING "${meaning}")
  foreach(name IN LISTS ARGN)
    if(NOT TARGET ${name})
      add_library(${name} INTERFACE IMPORTED)
      target_compile_options(${name} INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-idirafter${include_dir}>")
      if(meaning STREQUAL "IntelSYCL")
        target_compile_options(${name} INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-DSYCL_TOOL_ENABLE=1>")
      endif()
    endif()
  endforeach()
endfunction()
