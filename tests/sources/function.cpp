// Defines the device function DEFINES. It includes nothing, so it compiles in a moment.
#ifdef CALLS
SYCL_EXTERNAL int CALLS();
#define RETURNS CALLS() + 2
#endif

#ifdef WEAK
__attribute__((weak))
#endif
SYCL_EXTERNAL int DEFINES() {
  return RETURNS;
}
