// A sweep's unit of work: a band of neighbouring bit patterns, and the verdict on a kernel's
// answers.
#pragma once

#include "conformance/judge/sweep/record.h"

namespace ulpine {

/// Every `stride`th pattern of a band, from its first, which makes sure of ±0 and ±∞.
struct Band {
  Type type;
  std::uint32_t index = 0, stride = 1;

  std::size_t size() const { return ((std::size_t(1) << bandBitsOf(type)) - 1) / stride + 1; }
  std::uint32_t bits(std::size_t i) const {
    return (index << bandBitsOf(type)) + std::uint32_t(i) * stride;
  }
  /// Writes its inputs to `x`, and the last one again until `x` is full.
  void fill(Tensor& x) const;
};

/// What a kernel is held to.
struct Standard {
  const Op* op;
  Profile profile;
  Claim claim;
  /// Whether an unexpected result at a special input is wrong, and not just noted.
  bool strict = false;
};

/// A case of one call on these bit patterns.
Case caseOfBits(const Op& op, Type type, std::span<const std::uint32_t> bits);

/// Without the screen every input goes to the oracle and the gates, which finds the same, slowly.
enum class Screen { on, off };

/// The counts, the sweep and any failure of a result, from the outputs `y` for `band`.
Result judgeBand(const Standard& standard, const Band& band, const Tensor& y,
                 Screen screen = Screen::on);

/// Fills in what MPFR says of a sample.
void confirm(const Standard& standard, Type type, Sample& sample);

}  // namespace ulpine
