# sycl_tool_install_bundle(TARGETS target... [DESTINATION dir] [COMPONENT name] [CPU_DEVICE])
#
# An install rule, and so a rule for CPack too. A prefix holds other files, so the bundle is made in
# the build folder and installed from there.

function(sycl_tool_install_bundle)
  cmake_parse_arguments(PARSE_ARGV 0 arg CPU_DEVICE "DESTINATION;COMPONENT" TARGETS)
  if(arg_UNPARSED_ARGUMENTS OR NOT arg_TARGETS)
    message(FATAL_ERROR "sycl_tool_install_bundle takes TARGETS, and then DESTINATION, COMPONENT "
                        "and CPU_DEVICE. It got '${ARGV}'.")
  endif()
  set(words "")
  foreach(target IN LISTS arg_TARGETS)
    if(NOT TARGET "${target}")
      message(FATAL_ERROR "sycl_tool_install_bundle: there is no target '${target}'.")
    endif()
    string(APPEND words " [==[$<TARGET_FILE:${target}>]==]")
  endforeach()
  if(arg_CPU_DEVICE)
    string(APPEND words " --cpu-device")
  endif()
  if(NOT arg_DESTINATION)
    set(arg_DESTINATION .)
  endif()
  set(component "")
  if(arg_COMPONENT)
    set(component COMPONENT "${arg_COMPONENT}")
  endif()

  _sycl_tool_package(package)
  find_program(_sycl_tool_program sycl-tool NO_CACHE REQUIRED NO_CMAKE_FIND_ROOT_PATH
    HINTS "${package}/../../../../bin" "${package}/../.venv/bin")
  _sycl_tool_fact(DPCPP dpcpp)
  string(SHA1 name "${words}")
  set(stage "${_SYCL_TOOL_DIR}/bundles/${name}")
  _sycl_tool_write_install_script("bundle-${name}" "
    execute_process(
      COMMAND [==[${CMAKE_COMMAND}]==] -E env [==[SYCL_TOOL_COMPILER=${dpcpp}]==]
              [==[${_sycl_tool_program}]==] bundle ${words} -o [==[${stage}]==]
      COMMAND_ERROR_IS_FATAL ANY)")
  _sycl_tool_run_at_install("bundle-${name}" ${component})
  install(DIRECTORY "${stage}/" DESTINATION "${arg_DESTINATION}" USE_SOURCE_PERMISSIONS ${component})
endfunction()

# Under a project's older policies, install(CODE) would leave generator expressions as they are.
function(_sycl_tool_write_install_script name code)
  get_property(is_multi GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  file(GENERATE OUTPUT "${_SYCL_TOOL_DIR}/scripts/${name}-$<$<BOOL:${is_multi}>:$<CONFIG>>.cmake" CONTENT "${code}")
endfunction()

function(_sycl_tool_run_at_install name)
  get_property(is_multi GLOBAL PROPERTY GENERATOR_IS_MULTI_CONFIG)
  set(config "")
  if(is_multi)
    set(config "\${CMAKE_INSTALL_CONFIG_NAME}")
  endif()
  install(CODE "set(_sycl_tool_stem [==[${_SYCL_TOOL_DIR}/scripts/${name}]==])
    include(\"\${_sycl_tool_stem}-${config}.cmake\")" ${ARGN})
endfunction()
