// What a kernel requires of its sizes and scalars, in a form that cases can be made to meet.
#pragma once

#include <memory>

#include "conformance/cases/op.h"
#include "conformance/graph/expression.h"

namespace ulpine {

/// One way of meeting all of a kernel's conditions: clauses with no `&&` or `||` at their top.
class Alternative {
 public:
  Alternative(const Op& op, std::vector<Syntax> clauses, unsigned subgroupSize);

  /// The values of one size that cases use, ascending. It has those that the clauses name, and
  /// keeps to the clauses that are of that size alone.
  const std::vector<std::uint64_t>& ladder(std::size_t axis) const { return ladders_[axis]; }
  /// Those that are written out, or that are next to a written one that is itself ruled out.
  const std::vector<std::uint64_t>& named(std::size_t axis) const { return named_[axis]; }

  /// Moves sizes, each as little as it can, until the clauses hold. `pinned` stays. It may fail.
  bool meet(Sizes& sizes, std::optional<std::size_t> pinned = {}) const;
  /// The same for scalars. Each that has to move goes to a value that a clause names.
  bool meet(const Sizes& sizes, std::vector<float>& scalars) const;
  bool holdsAt(const Sizes& sizes, std::span<const float> scalars) const;
  /// Each value that a clause names for a scalar, at these sizes, with the scalar's number.
  std::vector<std::pair<std::size_t, float>> namedScalars(const Sizes& sizes) const;

  /// The text of each clause.
  std::vector<std::string> texts() const;

 private:
  Variables variablesAt(const Sizes& sizes, std::span<const float> scalars = {}) const;
  void makeLadder(std::size_t axis);

  const Op& op_;
  unsigned subgroupSize_;
  /// Those that have no scalar, and the others.
  std::vector<Syntax> ofSizes_, ofScalars_;
  std::vector<std::vector<std::uint64_t>> ladders_, named_;
};

using Alternatives = std::vector<std::shared_ptr<const Alternative>>;

/// Those of the op's own conditions that single values out, which raising sizes would seldom meet.
std::vector<std::string> valuesAssumedBy(const Op& op);

/// From those and a kernel's restrictions, of which any that is no expression is passed over. There
/// is at least one. `op` outlives them.
Alternatives alternativesOf(const Op& op, const std::vector<std::string>& conditions = {},
                            unsigned subgroupSize = 1);

}  // namespace ulpine
