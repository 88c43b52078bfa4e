#define KERNEL_FUNCTION second
#define KERNEL_RESULT 2
#include "kernel.cpp"
