// Multiplies two matrices with oneMKL, and returns the first element: 1 * 5 + 2 * 7.
#include <oneapi/mkl/blas.hpp>

#include "probe.hpp"

int gemm() {
  return result_of([](sycl::queue &q, int *out) {
    float *a = sycl::malloc_shared<float>(12, q), *b = a + 4, *c = a + 8;
    q.parallel_for(8, [=](sycl::id<1> i) { a[i] = ON_DEVICE(i[0] + 1); }).wait();
    const auto plain = oneapi::mkl::transpose::nontrans;
    oneapi::mkl::blas::row_major::gemm(q, plain, plain, 2, 2, 2, 1.f, a, 2, b, 2, 0.f, c, 2).wait();
    *out = c[0];
    sycl::free(a, q);
  });
}
