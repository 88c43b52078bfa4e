// Each template wraps the lambda that it is given, and hands the result to the next.
#include <cstdio>
#include <sycl/sycl.hpp>
#include <type_traits>

template <int Size, class Body> void launch(sycl::queue &q, const Body &body) {
  q.submit([&](sycl::handler &h) {
     h.parallel_for(sycl::nd_range<1>(Size, Size), [=](sycl::nd_item<1>) { body(1); });
   }).wait();
}

template <class... Steps> struct Pipeline {
  sycl::queue &q;

  template <class Out, class Body> void apply(Out &out, const Body &body) {
    launch<1>(q, [=](int i) { *out = body(i, i + 1); });
  }

  template <class Grid, class Out, class Body>
  std::enable_if_t<std::is_class<Grid>::value> apply(const Grid &, Out &out, const Body &body) {
    apply(out, [=](int i, int j) { return body(i, j, i + j); });
  }
};

struct Mesh {
  int product(sycl::queue &q, int factor) const {
    int *out = sycl::malloc_shared<int>(1, q);
    Pipeline<int>{q}.apply(*this, out, [=](int i, int j, int k) {
#ifdef __SYCL_DEVICE_ONLY__
      return i * j * k * factor;
#else
      return -factor;
#endif
    });
    return *out;
  }
};

int main() {
  sycl::queue q;
  std::printf("%d\n", Mesh().product(q, 7));
}
