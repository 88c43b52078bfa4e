// What the host pass precompiles. g++ searches for it, so no user's file may have its name.
#include <sycl/sycl.hpp>
