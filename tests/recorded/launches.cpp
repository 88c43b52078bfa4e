// record.sh compiles this with every compiler. It launches kernels through our slots and without
// SYCL's headers, so that the objects are small.
#include <sycl_tool/marks.hpp>

struct Pair {
  char tag;
#ifdef WIDER
  long value;
#else
  int value;
#endif
  unsigned low : 3;
  float weights[2];
};

void enqueue(const char *name, const void *kernel);
template <class Name, class Kernel> [[clang::sycl_kernel]] void start(const Kernel &kernel) { kernel(); }
template <class Name, class Kernel> void launch(const Kernel &kernel) {
  static_assert(__sycl_tool::marks<Name, Kernel>);
#ifdef __SYCL_DEVICE_ONLY__
  start<Name>(kernel);
#else
  enqueue(__sycl_tool::kernel_info<Name, int>::getName(), &kernel);
#endif
}

SYCL_EXTERNAL int twice(int n) { return 2 * n; }
void named(int *out, Pair pair) {
  launch<class Sum>([out, pair] { *out = twice(pair.value); });
}
void unnamed(double *out, short n) {
  auto kernel = [=] { *out = n; };
  launch<decltype(kernel)>(kernel);
}
