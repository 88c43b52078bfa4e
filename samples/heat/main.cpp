// Plain C++. Its kernels are in two static libraries.
#include "solver.hpp"

#include <cmath>
#include <cstdio>

int main() {
  const int size = 65, steps = 500;
  const float rate = 0.2f;
  const double centre = cool_plate(size, steps, rate);

  // The sine mode keeps its shape, and shrinks by the same factor at every step.
  const double factor = 1 - 8 * rate * std::pow(std::sin(M_PI / (2 * (size - 1))), 2);
  const double exact = std::pow(factor, steps);
  const bool right = std::abs(centre - exact) < 1e-4;
  std::printf("centre %.4f, exact %.4f: %s\n", centre, exact, right ? "ok" : "WRONG");
  return right ? 0 : 1;
}
