#define KERNEL_FUNCTION ready
#define KERNEL_CALLS helper
#include "kernel.cpp"
