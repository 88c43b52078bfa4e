// For generated programs: a kernel must give what the host gets by calling the same lambda.
#pragma once

#include <algorithm>
#include <array>
#include <cstdio>

#include "probe.hpp"

#include <sycl/kernel_bundle.hpp>

inline sycl::queue &queue() {
  static sycl::queue shared;
  return shared;
}
// A running sum, and then a mark that only device code sets to 1.
inline unsigned long *sums() {
  static unsigned long *const shared = sycl::malloc_shared<unsigned long>(2, queue());
  return shared;
}
inline int checked = 0, wrong = 0;

#define PUSH(...) (o[1] = ON_DEVICE(1), o[0] = (o[0] * 31 + (long)(__VA_ARGS__)) | 1)

#define PUT(...) (o[1] = ON_DEVICE(1), o[0] = (__VA_ARGS__))

template <class Launch> bool gives(unsigned long wanted, Launch launch) {
  unsigned long *o = sums();
  o[0] = o[1] = 0;
  launch().wait();
  ++checked;
  if (o[0] != wanted || o[1] != 1) std::printf("kernel %d gave %lu for %lu\n", checked, o[0], wanted), ++wrong;
  return true;
}

template <class Kernel> bool launch_giving(unsigned long wanted, Kernel kernel) {
  return gives(wanted, [&] { return queue().single_task(kernel); });
}

template <class Kernel, class Launch> bool compare(const Kernel &kernel, Launch launch) {
  sums()[0] = 0;
  kernel();
  return gives(sums()[0], launch);
}

template <class Kernel> bool single(Kernel kernel) {
  return compare(kernel, [&] { return queue().single_task(kernel); });
}

template <class Kernel> bool wrapped(Kernel kernel) {
  return compare(kernel, [&] {
    return queue().parallel_for(sycl::nd_range<1>(1, 1), [=](sycl::nd_item<1>) { kernel(); });
  });
}

// A prime, so that the range is rounded.
template <class Kernel> bool rounded(Kernel kernel) {
  return compare(kernel, [&] {
    return queue().parallel_for(sycl::range<1>(1031), [=](sycl::id<1> i) { if (i[0] == 0) kernel(); });
  });
}

template <class Name, class Kernel> bool named(Kernel kernel) {
  return compare(kernel, [&] { return queue().single_task<Name>(kernel); });
}

template <class... Kernels> void each(Kernels... kernels) { (single(kernels), ...); }
template <class... T> void ignore(T...) {}
