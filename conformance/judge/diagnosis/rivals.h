// The same formula with one part changed, as a slip of the hand or the memory would change it.
#pragma once

#include "conformance/graph/formula.h"

namespace ulpine {

struct RivalFormula {
  Formula formula;
  /// A kind from docs/causes.md, and what differs.
  std::string kind, text;
  /// Whether the slip is one of those in a norm, which often come two at a time.
  bool ofNorm = false;
};

/// Gives `fits` each rival of `formula`, the likeliest first, and returns the first that it
/// accepts.
std::optional<RivalFormula> findRival(const Formula& formula,
                                      const std::function<bool(const Formula&)>& fits);

/// The same formula without the last `count` terms of each reduction that runs below one limit, for
/// each limit that it has.
std::vector<RivalFormula> rivalsLosing(const Formula& formula, std::uint64_t count);

}  // namespace ulpine
