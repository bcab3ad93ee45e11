// Takes chosen inputs of a band to the oracle and the gates, and keeps the band's tally.
#pragma once

#include <set>

#include "conformance/judge/sweep/band.h"

namespace ulpine {

/// The binary64 oracles err by less than this many f32 ULPs, the worst being gelu's tail at 2⁻²⁰.
inline constexpr double oracleDoubt = 0x1p-18;

/// What an input's result is like, and so which rules it is under.
struct Kind {
  enum class Size { normal, belowNormal, other };

  Size size;
  std::optional<Special> special;
  /// Whether the gates decide on it as on any case in the domain.
  bool decisive;

  bool operator==(const Kind&) const = default;
};

class Examiner {
 public:
  Examiner(const Standard& standard, const Band& band, const Tensor& y);

  Kind kindOf(double x, double value) const;
  /// The oracle's word on these elements of the band.
  std::vector<Estimate> estimate(std::span<const std::size_t> elements) const;

  /// Has an element counted and judged.
  void examine(std::size_t element);
  /// Counts elements of one kind, `rounded` of them correctly rounded, and judges none.
  void count(const Kind& kind, std::size_t elements, std::size_t rounded);
  /// Has an element judged that is counted already.
  void suspect(std::size_t element);
  /// Whether more faults of this kind could add nothing but their number.
  bool hasEnoughOf(const Kind& kind) const;

  Result finish() &&;

 private:
  struct Element {
    std::uint32_t bits;
    double got;
    Estimate estimate;
  };

  void flush();
  void measure(const Element& element, const Kind& kind, bool counted);
  Measurement applyGates(std::span<const Element> elements, Inputs inputs) const;
  void findWrong(std::span<const Element> elements, Inputs inputs);
  void findUnexpected(std::span<const Element> elements, SpecialInputs& special);
  void keepWrong(const Element& element, const Measurement& measurement, Inputs inputs);

  const Standard& standard_;
  Band band_;
  const Tensor& y_;
  Interval range_;
  Format format_;
  double smallestNormal_, largest_, largestOrdinary_;

  /// Elements that wait for the oracle, and whether each is still to be counted.
  std::vector<std::size_t> waiting_;
  std::vector<bool> toCount_;
  std::optional<Element> worstDecisive_;
  double worstDecisiveUlps_ = -1;
  std::set<std::uint32_t> wrong_;
  Result result_;
  Sweep sweep_;
};

}  // namespace ulpine
