#include "conformance/ops/by_hand/draws.h"

#include <algorithm>

#include "conformance/oracle/sampling.h"

namespace ulpine {
namespace {

/// The draws for which one token is exactly right, and those for which it is allowed.
std::pair<Draws, Draws> drawsOf(const Case& testCase, const Profile& profile, std::size_t token) {
  const auto x = testCase.values("x");
  const std::size_t k = testCase.size("k");
  const double temperature = testCase.scalar("temperature");
  const auto shares = keptShares(x, k, temperature);
  return {{token == 0 ? 0 : shares[token - 1], shares[token]},
          allowedDraws(x, k, temperature, profile)[token].value()};
}

}  // namespace

std::uint64_t stateDrawing(double fraction, Random& random) {
  // Every step of SplitMix64 is invertible.
  const auto unfold = [](std::uint64_t word, int shift) {
    return word ^ (word >> shift) ^ (word >> shift >> shift);
  };
  const auto leading = std::uint64_t(std::clamp(fraction, 0.0, 1 - 0x1p-53) * 0x1p53);
  const std::uint64_t word = leading << 11 | random.below(1 << 11);
  const std::uint64_t next =
      unfold(unfold(unfold(word, 31) * 0x319642b2d24d8ec3, 27) * 0x96de1b173f119089, 30);
  return next - reference::splitMix(0).first;
}

void aimPastEdge(Case& testCase, const Profile& profile, double share, std::uint64_t seed) {
  Random random(seed);
  const auto shares =
      keptShares(testCase.values("x"), testCase.size("k"), testCase.scalar("temperature"));
  const std::size_t token = std::ranges::upper_bound(shares, random.uniform(0, 1)) - shares.begin();
  const auto [exact, allowed] = drawsOf(testCase, profile, token);
  const double aim = random.oneOf({exact.from + share * (allowed.from - exact.from),
                                   exact.to + share * (allowed.to - exact.to)});
  testCase["state"].edit<std::uint64_t>()[0] = stateDrawing(aim, random);
}

double sharePastEdge(const Case& testCase, const Profile& profile, std::span<const Tensor> after) {
  const auto [exact, allowed] = drawsOf(testCase, profile, std::size_t(after.back()[0]));
  const std::uint64_t state = testCase["state"].view<std::uint64_t>()[0];
  const double draw = reference::unitFloat(reference::splitMix(state).second);
  return std::max({0.0, (draw - exact.from) / (allowed.from - exact.from),
                   (draw - exact.to) / (allowed.to - exact.to)});
}

}  // namespace ulpine
