// What is right: a graph's values and bounds for one call.
#pragma once

#include <string_view>

#include "conformance/oracle/evaluator.h"

namespace ulpine {

/// Which arithmetic gives a case's true values.
enum class Oracle {
  binary64,  ///< The graph's, with MPFR for what is too close to call.
  mpfr       ///< The formula in MPFR for every element, however long that takes.
};

std::string_view nameOf(Oracle oracle);
/// Throws InputError, with the nearest name.
Oracle oracleNamed(std::string_view name);

/// What the audit holds the binary64 oracle to: its error is at most these shares of H, and of σ
/// where the precision gate applies. A verdict that such an error could change goes to MPFR.
inline constexpr double doubtOfBound = 0x1p-10, doubtOfTypical = 0x1p-20;

/// Whether σ says more than H does, as it does where many roundings add up.
bool hasTypicalErrors(const Graph& graph);

/// The estimates of a part of one output.
struct Piece {
  /// The elements `first`, `first + step` and so on, of the output in row-major order.
  struct Run {
    std::size_t first;
    std::ptrdiff_t step;
    std::size_t count;
  };

  std::vector<Run> runs;
  /// Those of each run in turn.
  std::span<const Estimate> estimates;

  /// Calls `visit(element, estimate)`.
  void forEach(auto visit) const {
    const Estimate* next = estimates.data();
    for (const auto& [first, step, count] : runs) {
      for (std::size_t i = 0; i < count; ++i) visit(first + i * step, *next++);
    }
  }
};

using TakePiece = std::function<void(const Piece&)>;

/// Works out `box` of an output of this `shape`, in pieces that come in any order and on any
/// thread. An element that has no value, as where an index leaves its tensor, is NaN.
void streamOutput(const Node& output, const Shape& shape, const Box& box, Evaluator& evaluator,
                  const TakePiece& take);

/// The most elements of `output` that have one sum's error in common.
std::size_t rowLengthOf(const Node& output, const Shape& shape);

/// The derivations of the kinds of node that `graph` has, each once, from its inputs on.
std::vector<std::string_view> derivationsOf(const Graph& graph);
/// The version of the bounds in which one of those last changed.
int boundsVersionOf(const Graph& graph);

}  // namespace ulpine
