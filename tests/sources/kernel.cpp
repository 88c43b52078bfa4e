// Defines the C function KERNEL_FUNCTION. Its kernel gives KERNEL_RESULT, or KERNEL_CALLS().
#include "probe.hpp"

#ifdef KERNEL_CALLS
SYCL_EXTERNAL int KERNEL_CALLS();
#define KERNEL_RESULT KERNEL_CALLS()
#endif

namespace kernels {
class KERNEL_FUNCTION;
}

extern "C" int KERNEL_FUNCTION() {
  return result_of([](sycl::queue &queue, int *out) {
    queue.single_task<kernels::KERNEL_FUNCTION>([out] { *out = ON_DEVICE(KERNEL_RESULT); });
  });
}
