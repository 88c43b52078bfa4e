# Configure with -DSYCL_TOOL_OPENMP_COMPILER=clang-19
cmake_minimum_required(VERSION 3.25)
project(squares C)

add_library(sum STATIC sum.c)
target_compile_options(sum PRIVATE -fopenmp -fopenmp-targets=x86_64-pc-linux-gnu)

add_executable(squares main.c)
target_link_libraries(squares PRIVATE sum)
