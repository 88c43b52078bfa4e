// Stands in front of DPC++'s header of this name, which calls get<I>(tuple) with no `get` in scope.
// Before C++20, g++ takes that for a comparison.
#pragma once
#pragma GCC system_header

#if !defined(__clang__)
#include <tuple>
namespace syclcompat { namespace experimental { namespace detail { using std::get; } } }
#endif
#include_next <syclcompat/launch_policy.hpp>
