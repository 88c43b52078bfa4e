#include <sycl/sycl.hpp>

#include <iostream>

int main() {
  sycl::queue queue;
  int *on_device = sycl::malloc_shared<int>(1, queue);
  *on_device = 0;
  queue.single_task([=] {
#ifdef __SYCL_DEVICE_ONLY__
    *on_device = 1;
#else
    *on_device = 0;
#endif
  });
  queue.wait();

  const bool ran = *on_device;
  sycl::free(on_device, queue);
  if (!ran) {
    std::cerr << "The kernel did not run as device code\n";
    return 1;
  }
  std::cout << "Hello from " << queue.get_device().get_info<sycl::info::device::name>() << '\n';
}
