// How far the cases of one kernel went, and how fine they were there.
#pragma once

#include <map>

#include "conformance/cases/shapes.h"
#include "conformance/judge/result.h"

namespace ulpine {

/// Whether a case is evidence for its sizes.
inline bool sees(const Measurement& measurement) {
  return !measurement.blindOperand && measurement.evidence > 0;
}

class ReachLog {
 public:
  /// `sizes` are those of the call, which for a sample are not the case's.
  void add(const Case& testCase, const Sizes& sizes, const Measurement& measurement);
  /// The largest value of each band that has been blind so far.
  std::vector<ShapeSpace::Pin> blindSpots() const;
  /// Sets the result's reach, and makes it incomplete if some band of a size was blind.
  void finish(Result& result) const;

 private:
  /// Values of one size, within a factor of 4.
  struct Band {
    std::uint64_t least = UINT64_MAX, largest = 0;
    /// Whether any case saw something, by whether its family is telling. The other families count
    /// only where there is no such case.
    std::map<bool, bool> sees;
  };
  struct Axis {
    Reach reach;
    std::map<int, Band> bands;
  };

  std::vector<Axis> axes_;
};

}  // namespace ulpine
