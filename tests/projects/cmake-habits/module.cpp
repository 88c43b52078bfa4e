#define KERNEL_FUNCTION module
#define KERNEL_RESULT 4
#include "kernel.cpp"
