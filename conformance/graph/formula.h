// An op's mathematics as its author wrote it, with every name resolved.
#pragma once

#include "conformance/graph/signature.h"

namespace ulpine {

inline constexpr std::size_t maxStatements = 8000;
/// Of `Formula::depth`.
inline constexpr int maxDepth = 10000;
/// Of the indices that are in force at one place.
inline constexpr std::size_t maxIndices = 16;

/// One state of a tensor: as it came in, or as a statement left it.
struct Step {
  enum class Kind {
    input,    ///< The signature's tensor, before the call.
    whole,    ///< y[i, j] = value. `dx[i, j] += e` is `dx[i, j] = dx[i, j] + e`.
    scatter,  ///< y[2 * j] = value, with the other elements as `previous` has them.
    scatterAdd
  };
  Kind kind = Kind::input;
  std::string name;
  /// Its number in the signature; −1 for an intermediate.
  int operand = -1;
  /// For each axis, where that is known.
  std::vector<std::optional<Syntax>> extents;

  /// What stands between the brackets on the left.
  std::vector<Syntax> position;
  /// For each axis, the index that stands there alone, and so runs over it; otherwise −1.
  std::vector<int> axisIndices;
  /// The other indices of `position`.
  std::vector<Binder> binders;
  Syntax value;
  /// The same tensor's step before this; −1 if its elements were not yet assigned.
  int previous = -1;
  Place place;
};

struct Formula {
  /// Also marks the tensors that it assigns as outputs, in its own `signature`. Throws InputError,
  /// with a line, a column and the nearest valid name.
  Formula(Signature signature, const Text& signatureText, Text text);

  Signature signature;
  Text text;
  /// Each uses only earlier ones.
  std::vector<Step> steps;
  /// For each operand that is written, in order, its last step.
  std::vector<int> results;
  /// For each index, by its id, the extent that it runs over, where that is known.
  std::vector<std::optional<Syntax>> indexExtents;

  /// The most trees that lie one inside another, through all the steps that they read.
  int depth = 0;

  /// Every tree of every statement.
  void forEachTree(const std::function<void(const Syntax&)>& visit) const;
};

/// The ids of the indices that `tree` uses and does not bind, in order.
std::vector<int> freeIndicesOf(const Syntax& tree);

}  // namespace ulpine
