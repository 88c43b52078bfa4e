"""When, and how, the SYCL headers are read from the cache."""
