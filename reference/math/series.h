// Power series whose coefficients the compiler works out.
#pragma once

#include <array>
#include <cstddef>

namespace ulpine::reference::math {

/// n!, which is exact up to 22!.
constexpr double factorial(std::size_t n) { return n == 0 ? 1 : double(n) * factorial(n - 1); }

template <std::size_t Terms>
constexpr std::array<double, Terms> coefficients(auto ofPower) {
  std::array<double, Terms> all{};
  for (std::size_t k = 0; k < Terms; ++k) all[k] = ofPower(k);
  return all;
}

/// Σₖ c[k]·xᵏ by Horner's rule.
template <std::size_t Terms>
constexpr double polynomial(const std::array<double, Terms>& c, double x) {
  double y = c[Terms - 1];
  for (std::size_t k = Terms - 1; k-- > 0;) y = c[k] + x * y;
  return y;
}

}  // namespace ulpine::reference::math
