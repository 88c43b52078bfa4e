cmake_minimum_required(VERSION 3.25)
project(heat CXX)
add_compile_options(-O2)

add_library(stencil STATIC stencil.cpp)
add_sycl_to_target(TARGET stencil)

add_library(solver STATIC solver.cpp)
add_sycl_to_target(TARGET solver)
target_link_libraries(solver PRIVATE stencil)

add_executable(heat main.cpp)
target_link_libraries(heat PRIVATE solver)
