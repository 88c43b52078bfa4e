// Sorts three digits with oneDPL, by an order that only the device knows.
#include <oneapi/dpl/algorithm>
#include <oneapi/dpl/execution>

#include "probe.hpp"

int sorted() {
  return result_of([](sycl::queue &q, int *out) {
    int *digits = sycl::malloc_shared<int>(3, q);
    digits[0] = 3, digits[1] = 1, digits[2] = 2;
    oneapi::dpl::sort(oneapi::dpl::execution::make_device_policy(q), digits, digits + 3,
                      [](int a, int b) { return ON_DEVICE(a) < ON_DEVICE(b); });
    *out = digits[0] * 100 + digits[1] * 10 + digits[2];
    sycl::free(digits, q);
  });
}
