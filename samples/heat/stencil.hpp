#pragma once

#include <sycl/sycl.hpp>

// The next temperature of an inner cell of a square plate.
SYCL_EXTERNAL float diffuse(const float *plate, int size, int row, int column, float rate);

// Fills a plate with its slowest mode: half a sine wave each way, and cold edges.
void fill_with_sine(sycl::queue &queue, float *plate, int size);
