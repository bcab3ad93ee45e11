// Sums of many terms: what totals, running sums, scatters and contractions share.
#pragma once

#include <string_view>

#include "conformance/oracle/evaluator.h"

namespace ulpine {

/// A sum, described by its terms t.
struct Summands {
  double count = 0;      ///< n, of those that are not zero.
  double sum = 0;        ///< y
  double magnitude = 0;  ///< ΣM
  double inherited = 0;  ///< ΣH
  double squares = 0;    ///< T² = Σt²
  double typical = 0;    ///< Σσ
  double variance = 0;   ///< Σσ²
  double least = 0;      ///< Σ of the least that each may be; negative unless none of them is.
  bool whole = true;     ///< Whether every term is a whole number, and so is each of its own terms.

  /// `opened` says that a term which is itself a sum may have its terms added one by one.
  void add(const Cell& term, bool opened = false) {
    count += opened ? term.terms : term.terms > 0;
    sum += term.value;
    magnitude += term.magnitude;
    inherited += term.bound;
    squares += term.value * term.value;
    typical += term.typical;
    variance += term.typical * term.typical;
    const double own = term.least();
    least += own >= 0 ? own : -infinity;
    whole = whole && isWhole(term.value) && isWhole(term.magnitude);
  }
};

/// The same with the terms themselves, whose drift can then be measured.
struct KeptSummands : Summands {
  std::vector<double> values, errors, magnitudes;

  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): loops are templates on the two.
  void add(const Cell& term, bool opened = false) {
    Summands::add(term, opened);
    values.push_back(term.value);
    errors.push_back(term.typical);
    if (opened) magnitudes.push_back(term.magnitude);
  }
};

/// As much of `Summands` as σ and H depend on, once n is known.
template <class Real>
struct Totals {
  Real sum, magnitude, inherited, squares;
  /// The σ that the sum inherits.
  Real typical;
};

/// The errors of adding up the terms of one node, with the profile's figures looked up once.
class Summation {
 public:
  /// `length` counts every term, zero or not.
  Summation(const Node& node, double length, const Setting& setting);

  /// `measured` is what the data itself adds to σ.
  Cell operator()(const Summands& terms, double measured = 0);
  Cell operator()(const KeptSummands& terms) { return (*this)(terms, measure(terms)); }
  double measure(const KeptSummands& terms) const;

  /// Of four sums that are not of whole numbers, and have as many terms as the last one had.
  CellLanes usual(Lanes count, const Totals<Lanes>& totals) const {
    return provided((count == count_) & (farthestPartialOf(totals.magnitude) <= largestPartial_),
                    rounded(totals, 0));
  }

 private:
  void prepare(double count);

  template <class Real>
  Real farthestPartialOf(Real magnitude) const {
    return magnitude * (1 + std::min(growth_, 1.0));
  }

  template <class Real>
  CellOf<Real> rounded(const Totals<Real>& totals, double measured) const {
    const auto& [y, magnitude, inherited, squares, inheritedTypical] = totals;
    const double n = count_;
    const Real bound =
        inherited + growth_ * (magnitude + inherited) + (growth_ > 0 ? n * floor_ : 0);
    auto made = CellOf<Real>::ofTerms(y, bound, magnitude, Real(), real::all<Real>(n));
    if (!setting_.withTypical) return made;
    // The mean square of the partial sums.
    const Real walk = (ofWeights_ ? y * y : y * y / 3) + squares / 6;
    const double additions = mayRunMean_ ? length_ + 8 : length_ > 0 ? std::min(n, length_) : n;
    // The roundings of blocks are at the size of a term with its zero point, however small it is
    // without. So is the narrowing of a weight's two parts.
    const Real ofScales = ofBlocks_ ? (step_ * std::sqrt(roundingsOfBlocks) + termError_ / 4) *
                                          magnitude / std::sqrt(std::max(n, 1.0))
                                    : Real();
    made.typical =
        inheritedTypical + measured + ofScales + step_ * real::sqrt(additions * walk + squares);
    if (drift_ > 0) made.typical += drift_ * real::sqrt(walk);
    if (termError_ > 0) made.typical += termError_ / 2 * real::sqrt(squares + y * y);
    made.typical += floor_;
    return made;
  }

  double inheritedTypicalOf(const Summands& terms) const;

  /// A block's sum is multiplied by its scale, its group's and the activations', and has its
  /// minimum's share taken off.
  static constexpr double roundingsOfBlocks = 4;

  const Node& node_;
  const Setting& setting_;
  bool ofWeights_, mayRunMean_, ofBlocks_;
  double length_, exactUpTo_, largestPartial_, step_, termError_ = 0, floor_;
  double count_ = -1, growth_ = 0, drift_ = 0;  // Neighbouring outputs mostly share their count.
};

/// Whether it is of one of those kinds, or some side of a selection is.
bool isChosenFrom(const Node& terms, std::initializer_list<Node::Kind> kinds);

/// Whether it is a block's element, or codes times a scale: integers, or floats narrower than the
/// storage. A kernel may sum the codes, and any zero point, before it applies the scale.
bool isQuantised(const Node& node, const Setting& setting, bool isFactor = false);

std::string_view derivationOfSummation(const Node& node);

}  // namespace ulpine
