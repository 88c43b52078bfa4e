cmake_minimum_required(VERSION 3.25)
project(consumer CXX)
find_package(Package REQUIRED)

add_executable(app ../main.cpp)
target_compile_definitions(app PRIVATE FUNCTION=${LIBRARY})
target_link_libraries(app PRIVATE Package::${LIBRARY})
