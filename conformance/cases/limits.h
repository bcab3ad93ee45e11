// Where an op's sizes, scalars and values may lie.
#pragma once

#include <optional>

#include "conformance/cases/definition.h"
#include "conformance/graph/formula.h"
#include "conformance/graph/intervals.h"

namespace ulpine {

struct Size {
  std::string name;
  /// The largest value that cases use unless they are told of a larger.
  std::uint64_t reach = 65537;
  std::uint64_t least = 1;
  /// The end of its range, past which no case is made.
  std::uint64_t most = UINT64_MAX;
  /// Whether some axis is exactly so long. A stride or a window is not.
  bool isExtent = false;
};

struct Scalar {
  std::string name;
  double low, high;
  /// What models mostly use.
  double usual;
};

/// Of a tensor's values. Each end is of sizes and scalars.
struct Range {
  Syntax low, high;
  /// Whether the definition gives it. Otherwise it only keeps cases clear of a pole or a NaN.
  bool stated = false;
};

/// What sizes have to meet: `measure` is at least `least`, and is whole.
struct Constraint {
  Syntax measure;
  double least;

  bool holdsAt(const Sizes& sizes) const;
};

struct Limits {
  /// `formula` may be null. Throws InputError, with the place.
  Limits(const Signature& signature, const Formula* formula, const Definition& definition);

  std::vector<Size> sizes;
  std::vector<Scalar> scalars;
  /// For each operand.
  std::vector<std::optional<Range>> ranges;
  std::vector<Constraint> constraints;
};

/// Raises sizes, as little as it can, until they meet the constraints. It may not manage to.
void raiseToMeet(const std::vector<Constraint>& constraints, Sizes& sizes);

/// An end of a range, in one call.
double valueAt(const Syntax& tree, const Sizes& sizes, std::span<const float> scalars);

}  // namespace ulpine
