#include "solver.hpp"

#include "stencil.hpp"

#include <utility>

float cool_plate(int size, int steps, float rate) {
  sycl::queue queue{sycl::property::queue::in_order()};
  float *now = sycl::malloc_shared<float>(size * size, queue);
  float *next = sycl::malloc_shared<float>(size * size, queue);
  fill_with_sine(queue, now, size);
  fill_with_sine(queue, next, size);

  const sycl::range<2> inner(size - 2, size - 2);
  for (int step = 0; step < steps; ++step) {
    queue.parallel_for(inner, [=](sycl::id<2> at) {
      const int row = at[0] + 1, column = at[1] + 1;
      next[row * size + column] = diffuse(now, size, row, column, rate);
    });
    std::swap(now, next);
  }
  queue.wait();

  const float centre = now[size / 2 * size + size / 2];
  sycl::free(now, queue);
  sycl::free(next, queue);
  return centre;
}
