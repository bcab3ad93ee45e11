// A case's way to the oracle.
#pragma once

#include "conformance/cases/case.h"

namespace ulpine {

/// One graph on the inputs of one case, which outlives it.
class CaseOracle {
 public:
  /// Without drift, an estimate's limit may be less than the working limit.
  enum class Drift { leftOut, measured };

  CaseOracle(const Case& testCase, const Graph& graph, const Profile& profile, Drift drift);

  /// `output` counts the operands that are written. See `streamOutput`. Throws InputError, with the
  /// place in the formula, if an index leaves its tensor.
  void stream(std::size_t output, const Box& box, const TakePiece& take);
  Shape shapeOf(std::size_t output) const;
  /// As in `Expected`.
  std::size_t rowLength(std::size_t output) const;

  /// All of every output, at 32 bytes an element.
  Expectation all();

 private:
  const Case& testCase_;
  const Graph& graph_;
  Setting setting_;
  Evaluator evaluator_{setting_};
};

}  // namespace ulpine
