// AdaptiveCpp also offers SYCL under this name.
#include <sycl/sycl.hpp>
