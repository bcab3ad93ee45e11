// Drawing shapes and shrinking them.
#pragma once

#include <optional>

#include "conformance/cases/draft.h"
#include "conformance/cases/random.h"

namespace ulpine {

/// The values of one size that cases use, ascending: every small number, primes, each side of the
/// edges of vectors, tiles and index types, and GPT-2's own.
std::vector<std::uint64_t> ladderOf(const Size& size);

/// Shapes that are always judged: a real model's, and some large enough for the precision gate.
std::vector<Sizes> fixedShapesOf(const Op& op);

/// A kernel's own limits on shapes. Empty admits every shape.
using Restriction = std::function<bool(const Sizes&)>;

/// `sizes`, with the extents other than `kept` raised by turns for as long as `work` allows.
Sizes grownTogether(const Op& op, Sizes sizes, double work, bool toWholeTiles,
                    std::optional<std::size_t> kept = {});

class ShapeSpace {
 public:
  /// `alternatives` are the restriction in words, as far as those are known.
  ShapeSpace(const Op& op, Restriction restriction, Alternatives alternatives = {});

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
  /// An admitted shape near `sizes`, in which `pinned` has moved no more than its own ladder asks.
  std::optional<Sizes> nearest(const Sizes& sizes, std::optional<std::size_t> pinned = {}) const;

  const Alternatives& alternatives() const { return alternatives_; }
  /// Those of all the alternatives.
  const std::vector<std::uint64_t>& ladder(std::size_t axis) const { return ladders_[axis]; }
  /// One that some scalars meet at these sizes, if any does. `turn` chooses among several.
  std::shared_ptr<const Alternative> alternativeAt(const Sizes& sizes,
                                                   std::uint64_t turn = 0) const;

 private:
  Sizes reconciled(Sizes sizes) const;
  Sizes drawFrom(const Alternative& alternative, Random& draws, double budget,
                 std::optional<Pin> pin) const;

  const Op& op_;
  Restriction restriction_;
  Alternatives alternatives_;
  std::vector<std::vector<std::uint64_t>> ladders_;
};

}  // namespace ulpine
