#include "stencil.hpp"

float diffuse(const float *plate, int size, int row, int column, float rate) {
  const float *cell = plate + row * size + column;
  return *cell + rate * (cell[-1] + cell[1] + cell[-size] + cell[size] - 4 * *cell);
}

void fill_with_sine(sycl::queue &queue, float *plate, int size) {
  queue.parallel_for(sycl::range<2>(size, size), [=](sycl::id<2> at) {
    const float step = 1.0f / (size - 1);
    plate[at[0] * size + at[1]] = sycl::sinpi(at[0] * step) * sycl::sinpi(at[1] * step);
  });
}
