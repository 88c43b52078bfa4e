#define KERNEL_FUNCTION plain
#define KERNEL_RESULT 1
#include "kernel.cpp"
