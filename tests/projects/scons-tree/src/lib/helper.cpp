#include "value.hpp"

SYCL_EXTERNAL int helper() { return VALUE + OFFSET; }
