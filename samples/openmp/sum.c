#include <omp.h>

// The sum of the first squares, or -1 if the region ran on the host.
long sum_of_squares(int count) {
  long sum = 0;
  int on_host = 1;
#pragma omp target map(tofrom : sum, on_host)
  {
    on_host = omp_is_initial_device();
    for (long i = 1; i <= count; ++i) sum += i * i;
  }
  return on_host ? -1 : sum;
}
