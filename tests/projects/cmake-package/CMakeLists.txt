cmake_minimum_required(VERSION 3.25)
project(Package CXX)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

add_library(plain STATIC plain.cpp)
add_sycl_to_target(TARGET plain)

add_library(helper STATIC helper.cpp)
add_sycl_to_target(TARGET helper)
add_library(ready STATIC ready.cpp)
add_sycl_to_target(TARGET ready PRELINK)
target_link_libraries(ready PRIVATE helper)

add_executable(app main.cpp)
target_compile_definitions(app PRIVATE FUNCTION=ready)
target_link_libraries(app PRIVATE ready)

install(TARGETS plain helper ready app EXPORT PackageConfig)
install(EXPORT PackageConfig NAMESPACE Package:: DESTINATION lib/cmake/Package)
