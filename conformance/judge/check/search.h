// Climbing towards the inputs on which a kernel's error is the largest share of its bound.
#pragma once

#include "conformance/judge/check/shrink.h"

namespace ulpine {

/// The elements that `--thorough` spends on one worst case: some 5,000 calls at the smallest
/// shapes.
inline constexpr double thoroughAllowance = 0x1p22;

struct Search {
  const Op& op;
  Type type;
  const Profile& profile;
  std::uint64_t seed;
  double allowance = thoroughAllowance;
  /// Of the kernel's conditions, if it has any.
  Alternatives alternatives;
  /// Whether to climb on the working limit, and not on H. Honest kernels can be led past that.
  bool onWorkingLimit = false;
};

struct WorstCase {
  /// The size that was held at about 128; empty where every size was small.
  std::string longSize;
  /// Where the climb began.
  Recipe recipe;
  Counterexample reached;
  /// Error over bound. For a sampler, the error is how far outside its token's interval the draw
  /// lies, which no gate measures.
  double share = 0;
};

/// One worst case among the smallest shapes, where bounds are tightest, and one for each size when
/// it alone is long. The search ends at the first failure of any gate, or the first call that the
/// device refuses, which is then the last worst case. A kernel that gives the same bits for the
/// same inputs is always led to the same worst cases.
std::vector<WorstCase> climb(Harness& harness, const Search& search);

}  // namespace ulpine
