// What the oracle knows about an output.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

namespace ulpine {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// One floating element, from the inputs as already rounded to storage. The errors are those of the
/// f32 result; the gates allow for its rounding to 16 bits.
struct Estimate {
  double value = 0;
  /// H: the worst error of an honest kernel, in any order of summation, fused or not.
  double bound = infinity;
  /// The magnitude whose ULP errors are counted in, where cancellation makes the value's own
  /// meaningless. The larger of this and |value| is used.
  double scale = 0;
  /// σ: the typical error on independent zero-mean inputs; 0 where the bound alone is tight.
  double typical = 0;

  /// A default Estimate stands for an element that may hold anything.
  bool judged() const { return bound != infinity; }
};

struct Expected {
  /// For a floating output.
  std::vector<Estimate> elements;
  /// How many consecutive elements share one rounding error, such as a row's sum.
  std::size_t rowLength = 1;
  /// For an integer output, which has one element: every right answer.
  std::vector<std::uint64_t> allowed;
};

/// One `Expected` for each output of an op, in operand order.
using Expectation = std::vector<Expected>;

/// The expectation of an op with one floating output.
inline Expectation only(std::vector<Estimate> elements, std::size_t rowLength = 1) {
  Expectation out(1);
  out[0].elements = std::move(elements);
  out[0].rowLength = rowLength;
  return out;
}

}  // namespace ulpine
