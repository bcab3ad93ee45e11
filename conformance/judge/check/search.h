// Climbing towards the inputs on which a kernel's error is the largest share of its bound.
#pragma once

#include "conformance/judge/check/shrink.h"

namespace ulpine {

/// The elements that `--thorough` spends on one summit: some 5,000 calls at the smallest shapes.
inline constexpr double thoroughAllowance = 0x1p22;

struct Search {
  const Op& op;
  Type type;
  const Profile& profile;
  std::uint64_t seed;
  double allowance = thoroughAllowance;
};

struct Summit {
  /// The size that was held at about 128; empty where every size was small.
  std::string longSize;
  /// Where the climb began.
  Recipe recipe;
  Counterexample reached;
  /// Error over bound. For a sampler, the error is how far outside its token's interval the draw
  /// lies, which no gate measures.
  double share = 0;
};

/// One summit among the smallest shapes, where bounds are tightest, and one for each size when it
/// alone is long. The search ends at the first failure of any gate, or the first call that the
/// device refuses, which is then the last summit. A kernel that gives the same bits for the same
/// inputs is always led to the same summits.
std::vector<Summit> climb(Rig& rig, const Search& search);

}  // namespace ulpine
