#define KERNEL_FUNCTION fetched
#define KERNEL_RESULT 3
#include "kernel.cpp"
