#ifdef SYCL_LANGUAGE_VERSION
#error This source is not among the target's SYCL sources.
#endif
