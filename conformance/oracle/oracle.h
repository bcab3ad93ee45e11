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

/// `shapes` are those of all operands. An element that has no value, as where an index leaves its
/// tensor, is NaN.
Expectation expectationOf(const Graph& graph, const Setting& setting,
                          const std::vector<Shape>& shapes);

/// The derivations of the kinds of node that `graph` has, each once, from its inputs on.
std::vector<std::string_view> derivationsOf(const Graph& graph);
/// The version of the bounds in which one of those last changed.
int boundsVersionOf(const Graph& graph);

}  // namespace ulpine
