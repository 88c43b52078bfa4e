SYCL_EXTERNAL int for_the_cpu() { return 1; }
