#define KERNEL_FUNCTION layer
#define KERNEL_CALLS helper
#include "kernel.cpp"
