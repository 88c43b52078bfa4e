#pragma once

#include <sycl/sycl.hpp>

#include "core_probe.hpp"
