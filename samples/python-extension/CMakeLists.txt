cmake_minimum_required(VERSION 3.25)
project(squares CXX)

find_package(SyclTool REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)

add_library(kernels STATIC kernels.cpp)
set_target_properties(kernels PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_sycl_to_target(TARGET kernels)

python_add_library(squares MODULE WITH_SOABI module.cpp)
target_link_libraries(squares PRIVATE kernels)
install(TARGETS squares DESTINATION .)
