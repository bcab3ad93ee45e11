// Drawing shapes and shrinking them.
#pragma once

#include <optional>

#include "conformance/cases/plan.h"
#include "conformance/cases/random.h"

namespace ulpine {

/// The values of one size that cases use, ascending: every small number, primes, each side of the
/// edges of vectors, tiles and index types, and GPT-2's own.
std::vector<std::uint64_t> ladderOf(const Size& size);

/// Shapes that are always judged: a real model's, and some large enough for the precision gate.
std::vector<Sizes> fixedShapesOf(const Op& op);

class ShapeSpace {
 public:
  ShapeSpace(const Op& op, Restriction restriction);

  struct Pin {
    std::size_t axis;
    std::uint64_t value;
  };

  /// A shape of at most `budget` work, or a few times the least that `pin` allows. Nothing if the
  /// restriction admits none that was tried.
  std::optional<Sizes> draw(std::uint64_t seed, double budget, std::optional<Pin> pin = {}) const;

  /// A shape that `fails`, while no simple reduction of it does.
  Sizes shrink(const Sizes& start, const std::function<bool(const Sizes&)>& fails) const;

  /// By the op, its ranges and the restriction.
  bool admits(const Sizes& sizes) const;

 private:
  Sizes reconciled(Sizes sizes) const;
  Sizes drawUnrestricted(Random& draws, double budget, std::optional<Pin> pin) const;

  const Op& op_;
  Restriction restriction_;
  std::vector<std::vector<std::uint64_t>> ladders_;
};

}  // namespace ulpine
