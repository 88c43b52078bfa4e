SYCL_EXTERNAL int helper() { return 2; }
