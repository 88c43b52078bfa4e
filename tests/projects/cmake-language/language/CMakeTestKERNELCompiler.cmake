# This project has no CXX.
try_compile(works SOURCE_FROM_CONTENT main.sycl "int main() {}")
if(NOT works)
  message(FATAL_ERROR "The compiler does not work.")
endif()
set(CMAKE_KERNEL_COMPILER_WORKS TRUE)
