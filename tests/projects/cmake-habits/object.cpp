#define KERNEL_FUNCTION object
#define KERNEL_RESULT 1
#include "kernel.cpp"
