#include <cstdio>

#ifdef SYCL_LANGUAGE_VERSION
#error SYCL_ENABLE is off here.
#endif

extern "C" int first(), second();

int main() { std::printf("%d %d\n", first(), second()); }
