#include <sycl/sycl.hpp>

#include <numeric>

long sum_of_squares(int count) {
  sycl::queue queue;
  long *squares = sycl::malloc_shared<long>(count, queue);
  queue.parallel_for(sycl::range<1>(count), [=](sycl::id<1> at) {
    const long number = at + 1;
    squares[at] = number * number;
  });
  queue.wait();
  const long sum = std::accumulate(squares, squares + count, 0L);
  sycl::free(squares, queue);
  return sum;
}
