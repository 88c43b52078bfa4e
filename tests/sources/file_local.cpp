// Has the file-local names for which a compiler makes up unique ones. Prints 3.
#include "probe.hpp"

#include <sycl/specialization_id.hpp>

static constexpr sycl::specialization_id<int> id{3};

namespace {
struct Read {
  int *out;
  void operator()(sycl::kernel_handler h) const { *out = h.get_specialization_constant<id>(); }
};
} // namespace

int main() {
  std::printf("%d", result_of([](sycl::queue &queue, int *out) {
    queue.submit([&](sycl::handler &handler) { handler.single_task(Read{out}); });
  }));
}
