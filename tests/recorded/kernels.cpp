// record.sh compiles this. It has kernels without SYCL's headers, so that what it records is short.
#include <sycl_tool/describe.hpp>

template <class Name, class Kernel> [[clang::sycl_kernel]] void start(const Kernel &kernel) { kernel(); }
template <class Name, class Kernel> void launch(const Kernel &kernel) {
  __sycl_tool::describe_launch<Name, Kernel>();
  start<Name>(kernel);
}

SYCL_EXTERNAL int absent();
struct Base { char tag; };
struct Data : Base { unsigned low : 3, high : 4; float values[2]; };

void named(int *out, Data *data, short n) {
  launch<class Sum>([=] { *out = data->high + n + absent(); });
}
void unnamed(int *out) {
  auto kernel = [=] { *out = 1; };
  launch<decltype(kernel)>(kernel);
}
