// Stands in front of DPC++'s header of this name. It silences the same warning as sycl.hpp, for a
// source that includes one of SYCL's smaller headers first.
#pragma GCC system_header

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include_next <sycl/queue.hpp>
#pragma GCC diagnostic pop
