cmake_minimum_required(VERSION 3.25)
project(hello CXX)

add_executable(hello hello.cpp)
add_sycl_to_target(TARGET hello)
