// Kernels that neither their names nor their lines tell apart, and captured packs. Needs C++20.
// Each line of output is the digits that its kernels pushed, in the order of their launches.
#include <cstdio>

#include "probe.hpp"
#include "twins/inner/add.hpp"
#include "twins/mul.hpp"

#include <sycl/kernel_bundle.hpp>
#include <sycl/properties/queue_properties.hpp>

static sycl::queue queue{sycl::property::queue::in_order()};
#define PUSH(digit) (*out = *out * 10 + ON_DEVICE(digit) + 0 * (digit))

static void show(int *out) {
  queue.wait();
  std::printf("%d ", *out);
  *out = 0;
}

template <class Kernel> bool launch(Kernel kernel) {
  queue.single_task(kernel).wait();
  return true;
}
template <class F> void apply(int *out, F f) { launch([=] { PUSH(f(2, 3)); }); }
template <class... T> void ignore(T...) {}

#define TWO_STEPS(n) (launch([=] { PUSH(n); }), launch([=] { PUSH(n + 4); }))
template <int... N> void from_macro(int *out) { (TWO_STEPS(N), ...); }
template <int... N> bool with_and(int *out) { return (launch([=] { PUSH(N); }) and ...); }
template <class... K> void in_turn(K... kernels) { (launch(kernels), ...); }
template <int... N> void as_arguments(int *out) { in_turn([=] { PUSH(N); }...); }

// The pack is mangled before the function that holds the lambda.
template <class Owner, class F> struct Task {
  F f;
  void operator()() const { f(); }
};
template <class Owner, class F> Task<Owner, F> task(F f) { return {f}; }
template <int... N> struct Stages {
  void run(int *out) { (launch(task<Stages>([=] { PUSH(N); })), ...); }
};

template <class... T> void with_inner_pack(int *out, T... v) {
  launch([=] { [&](auto... w) { (PUSH(v * w), ...); }(1, 1, 1); });
}
template <class... T> void with_count(int *out, T... v) {
  launch([=, n = sizeof...(v)] { if (n) (PUSH(v), ...); });
}
#define PUSH_ALL (PUSH(v), ...)
template <class... T> void with_macro(int *out, T... v) { launch([=] { PUSH_ALL; ignore(v...); }); }

enum { tile = 7 };
template <class Value> void store(int *out, Value value) { launch([=] { PUSH(int(value)); }); }

template <int Line> class At;
#define NAMED_BY_LINE(...) queue.single_task<At<__LINE__>>(__VA_ARGS__)

int main() {
  int *out = sycl::malloc_shared<int>(1, queue);
  *out = 0;
  apply(out, mul), apply(out, add), show(out);
  from_macro<1, 2>(out), show(out);
  with_and<1, 2, 3>(out), as_arguments<4, 5, 6>(out), Stages<7, 8, 9>().run(out), show(out);
  with_inner_pack(out, 1, 2, 3), with_count(out, 4, 5, 6), with_macro(out, 7, 8, 9), show(out);

  launch([out, v = launch([out, v = 1] { PUSH(v); })] { PUSH(v + 5); }), show(out);
  auto first = [=] { PUSH(1); }; auto second = [=] { PUSH(2); };
  (void)sycl::get_kernel_id<decltype(second)>();
  launch(first), launch(second), show(out);

  auto width_of = [&]<class T>() { launch([=] { PUSH(int(sizeof(T))); }); };
  width_of.operator()<float>(), width_of.operator()<long>(), store(out, tile), show(out);
  // To g++ the second call is on the line where clang sees the first.
  NAMED_BY_LINE([=] {
    PUSH(1);
  }); NAMED_BY_LINE([=] {
    PUSH(2);
  });
  show(out);
}
