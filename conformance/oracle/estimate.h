// What the oracle knows about an output.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "conformance/oracle/lanes.h"

namespace ulpine {

inline constexpr double infinity = std::numeric_limits<double>::infinity();

/// The working limit, in units of σ.
inline constexpr double workingSigmas = 16;

/// The working limit of an element with this H and σ.
template <class Real>
Real limitOf(Real bound, Real typical) {
  return typical > 0 ? real::min(bound, workingSigmas * typical) : bound;
}

/// One element, from the inputs as already rounded to storage. The errors are those of the
/// f32 result; the gates allow for its rounding to 16 bits.
struct Estimate {
  double value = 0;
  /// H: the worst error of an honest kernel, in any order of summation, fused or not.
  double bound = infinity;
  /// The magnitude whose ULP errors are counted in, where cancellation makes the value's own
  /// meaningless. The larger of this and |value| is used.
  double scale = 0;
  /// σ: the typical error, if roundings are independent; 0 where H alone is tight. Once drift has
  /// been measured, it has a quarter of that too.
  double typical = 0;

  /// W, if drift has been measured. Otherwise it may be less.
  double limit() const { return limitOf(bound, typical); }
  /// A default Estimate stands for an element that may hold anything.
  bool judged() const { return limit() != infinity; }
};

struct Expected {
  std::vector<Estimate> elements;
  /// How many consecutive elements share one rounding error, such as a row's sum.
  std::size_t rowLength = 1;
  /// In place of `elements`, for one integer whose right answers are no interval: all of them.
  std::vector<std::uint64_t> allowed;
};

/// Every right answer for an integer output of one element, the true one first.
inline std::vector<std::uint64_t> answersOf(const Expected& expected) {
  std::vector<std::uint64_t> answers = expected.allowed;
  if (expected.elements.size() != 1 || !(expected.elements[0].bound < 0x1p16)) return answers;
  const auto value = std::int64_t(expected.elements[0].value),
             reach = std::int64_t(expected.elements[0].bound);
  for (std::int64_t step = 0; step <= 2 * reach; ++step)
    answers.push_back(value + (step % 2 == 0 ? step / 2 : -(step + 1) / 2));
  return answers;
}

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
