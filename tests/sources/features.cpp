// Valid SYCL of many kinds, all of which stays on the user's host compiler. Prints "ok".
#include <complex>
#include <iostream>
#include <vector>

#include <sycl/sycl.hpp>

#include "probe.hpp"

constexpr sycl::specialization_id<int> factor{1};
static sycl::ext::oneapi::experimental::device_global<int> counter;

namespace shapes {
template <class T, int Step> struct Add {
  T *data;
  void operator()(sycl::id<1> i) const { data[i] += Step; }
};
} // namespace shapes

namespace {
struct Hidden {
  int *out;
  [[sycl::reqd_work_group_size(4)]] void operator()(sycl::nd_item<1> item) const {
    const int sum = sycl::reduce_over_group(item.get_group(), 1, sycl::plus<>());
    if (item.get_global_id(0) == 0) *out = ON_DEVICE(sum);
    (void)sum;
  }
};
class Nameless;
} // namespace

struct Holder {
  int value = 8;
  void launch(sycl::queue &queue, int *out) const {
    queue.single_task<class ByCopy>([*this, out] { *out = value; });
  }
};

static int failures = 0;
static void expect(const char *what, long found, long wanted) {
  if (found != wanted) {
    std::cout << what << " gave " << found << '\n';
    ++failures;
  }
}

int main(int argc, char **) {
  sycl::queue queue{sycl::property::queue::in_order()};
  const int size = 1031; // A prime, so that the range is rounded.
  int *data = sycl::malloc_shared<int>(size, queue);

  queue.fill(data, 3, size);
  queue.parallel_for(sycl::range<1>(size), shapes::Add<int, 4>{data}).wait();
  expect("a functor", data[size - 1], 7);

  queue.parallel_for(sycl::nd_range<1>(4, 4), Hidden{data}).wait();
  expect("an anonymous functor", *data, 4);

  queue.submit([&](sycl::handler &handler) {
    handler.parallel_for<class Sized>(sycl::nd_range<1>(4, 4),
                                      [](sycl::nd_item<1>) [[sycl::reqd_work_group_size(4)]] {});
  });

  const auto inner = [argc, half = 0.5](int x) { return x + argc + int(2 * half); };
  queue.parallel_for<Nameless>(sycl::range<1>(size), [=](sycl::item<1> item) {
    int sum = 0;
#pragma unroll
    for (int k = 0; k < 2; ++k) sum += inner(k);
    data[item] = sum;
  }).wait();
  expect("a nested lambda", data[size - 1], 5);

  Holder().launch(queue, data);
  queue.wait();
  expect("a copy of this", *data, 8);

  queue.submit([&](sycl::handler &handler) {
    handler.set_specialization_constant<factor>(6);
    handler.single_task<class Special>([data](sycl::kernel_handler kernel) {
      counter = 7 * kernel.get_specialization_constant<factor>();
      *data = 0;
    });
  });
  int copied = 0;
  queue.copy(counter, &copied).wait();
  expect("a specialization constant and a device_global", copied, 42);

  std::vector<float> values(64, 2.0f);
  float total = 0;
  {
    sycl::buffer<float> input(values);
    sycl::buffer<float> sum(&total, 1);
    queue.submit([&](sycl::handler &handler) {
      sycl::accessor in(input, handler, sycl::read_only);
      handler.parallel_for<class Sum>(sycl::range<1>(64), sycl::reduction(sum, handler, sycl::plus<>()),
                                      [=](sycl::id<1> i, auto &partial) { partial += in[i]; });
    });
  }
  expect("a reduction", long(total), 128);

  queue.single_task<class Maths>([data] {
    const sycl::vec<float, 4> four(1.0f, 2.0f, 3.0f, 4.0f);
    *data = int(std::abs(std::complex<float>(3, 4)) + sycl::dot(four, four) + std::sqrt(16.0f));
  }).wait();
  expect("library maths", *data, 39);

  sycl::free(data, queue);
  if (!failures) std::cout << "ok\n";
}
