cmake_minimum_required(VERSION 3.25)
project(fetched CXX)
add_library(fetched STATIC fetched.cpp)
add_sycl_to_target(fetched)
