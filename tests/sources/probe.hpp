#pragma once

#include <sycl/sycl.hpp>

#include <climits>
#include <cstdio>

// Gives its argument in device code and -1 in host code, which proves where a kernel ran.
#ifdef __SYCL_DEVICE_ONLY__
#define ON_DEVICE(...) (__VA_ARGS__)
#else
#define ON_DEVICE(...) -1
#endif

// Returns what `launch(queue, out)` leaves in *out.
template <class Launch> int result_of(Launch launch) {
  sycl::queue queue;
  int *out = sycl::malloc_shared<int>(1, queue);
  *out = -2;
  launch(queue, out);
  queue.wait();
  const int result = *out;
  sycl::free(out, queue);
  return result;
}
