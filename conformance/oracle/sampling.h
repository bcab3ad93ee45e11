// Which tokens an honest top-k sampler may draw. `explain sample_top_k` has the derivation.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "conformance/oracle/oracle.h"
#include "conformance/oracle/profile.h"

namespace ulpine {

/// For each token, the share of the total weight that it and those before it hold. Ends in 1.
std::vector<double> keptShares(std::span<const double> scores, std::size_t k, double temperature);

/// An interval of the uniform draw.
struct Draws {
  double from, to;
};

/// For each token that may be kept, the draws that may give it. `scoreError` is δ, how far the
/// sampler's scores may be from these: it widens each weight, and a token within 2δ of the k-th
/// score may be kept or not.
std::vector<std::optional<Draws>> allowedDraws(std::span<const double> scores, std::size_t k,
                                               double temperature, const Profile& profile,
                                               double scoreError = 0,
                                               Oracle oracle = Oracle::binary64);

/// Every token that the draw after `state` may give, the specification's own first. A draw too
/// close to an interval's end for binary64 is settled with MPFR's weights.
std::vector<std::uint64_t> allowedTokens(std::span<const double> scores, std::size_t k,
                                         double temperature, std::uint64_t state,
                                         const Profile& profile, double scoreError = 0,
                                         Oracle oracle = Oracle::binary64);

}  // namespace ulpine
