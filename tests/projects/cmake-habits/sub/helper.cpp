SYCL_EXTERNAL int helper() { return FROM_HEADER; }
