#define KERNEL_FUNCTION by_interface
#define KERNEL_RESULT 5
#include "kernel.cpp"
