cmake_minimum_required(VERSION 3.25)
project(habits C CXX)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
include_directories(.)

add_library(objects OBJECT object.cpp cpu.cpp plain.cpp)
add_sycl_to_target(TARGET objects SOURCES object.cpp)
add_sycl_to_target(TARGET objects SOURCES cpu.cpp TARGETS $<IF:$<CONFIG:Never>,spir64,spir64_x86_64>)

add_subdirectory(sub)

include(FetchContent)
FetchContent_Declare(fetched SOURCE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/fetched")
FetchContent_MakeAvailable(fetched)

add_library(module MODULE module.cpp)
add_sycl_to_target(TARGET module)

add_library(uses_sycl INTERFACE)
add_sycl_to_target(TARGET uses_sycl)
add_library(by_interface STATIC interface.cpp)
target_link_libraries(by_interface PRIVATE uses_sycl)

add_executable(app main.c)
set_target_properties(app PROPERTIES LINKER_LANGUAGE C)
target_compile_definitions(app PRIVATE MODULE="$<TARGET_FILE:module>")
target_link_libraries(app PRIVATE objects $<$<BOOL:ON>:habits::layer> fetched by_interface)
add_dependencies(app module)
