// What the host pass precompiles.
#include <sycl/sycl.hpp>
