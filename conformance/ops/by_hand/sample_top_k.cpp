#include <algorithm>

#include "conformance/cases/families/families.h"
#include "conformance/ops/by_hand/draws.h"
#include "conformance/ops/catalogue.h"
#include "conformance/oracle/sampling.h"

namespace ulpine {
namespace {

/// The next state, and then the tokens. The state is integer arithmetic, which has no error.
template <class Output>
std::optional<std::vector<Output>> allowedBy(Oracle oracle, const Case& testCase,
                                             const Profile& profile) {
  const std::uint64_t state = testCase["state"].view<std::uint64_t>()[0];
  const auto tokens = allowedTokens(testCase.values("x"), testCase.size("k"),
                                    testCase.scalar("temperature"), state, profile, 0, oracle);
  return std::vector<Output>{{.allowed = {reference::splitMix(state).first}}, {.allowed = tokens}};
}

/// One call shows one token, so a random draw would test little. This one lies at either end of
/// [0, 1), or just to one side of the edge between two tokens.
void aimDraw(Draft& draft) {
  Random& random = draft.random;
  std::vector<double> x;
  for (const double value : draft["x"]) x.push_back(draft.stored(value));
  const auto shares = keptShares(x, draft.size("k"), draft.scalar(0));
  const double any = random.uniform(0, 1);
  const double edge = *std::ranges::lower_bound(shares, any);
  const double gap = random.logUniform(0x1p-20, 0x1p-6);
  const double aim =
      random.oneOf({0, 1, gap, 1 - gap, any, edge - gap, edge - gap, edge + gap, edge + gap});
  draft.setWord("state", stateDrawing(aim, random));
}

/// Scores of nearly equal weight, in order, so that the first or the last token is the one at the
/// threshold or the one just below it.
void fillGentleSlope(Draft& draft) {
  const auto x = draft["x"];
  const double slope = draft.random.sign() * draft.scalar(0) / double(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = slope * double(i);
}

Aims aimsAtScores() {
  Aims aims;
  aims.byHazard[Hazard::ranks] = {{0, {0}}};
  return aims;
}

}  // namespace

const ByHand sampleTopKByHand{
    .expect =
        [](const Case& c, const Profile& profile) {
          return allowedBy<Expected>(Oracle::binary64, c, profile);
        },
    .exact =
        [](const Case& c, const Profile& profile) {
          return allowedBy<ExactOutput>(Oracle::mpfr, c, profile);
        },
    .derivation =
        R"(The draw U is the top 53 bits of the generator's word, as a fraction. Each kept token owns an
interval of [0, 1). An f32 kernel forms a weight's exponent with at most three roundings at the
magnitude of either score, and adds an exp, so each weight's logarithm is within

    ρ = u(8 + 6·max|score|/temperature).

Weights within exp(±ρ) give each token a widest interval. An end of it is a running sum over the
total, and the two round apart: weights too small to change the sum are lost, however little they
move the quotient. Over the n finite scores kept, each sum is off by (n − 1)u and the quotient by
2u, so the end moves by a factor of exp(±2nu) more. A token is right if U is within 2u of that
interval. The next state is exact.)",
    .aims = aimsAtScores(),
    .families =
        [](const Op& op) {
          return rankFamilies(op) + generalFamilies() + maskFamilies(op, Hazard::ranks) +
                 Families{{"gentle slope", fillGentleSlope, Inputs::any, 6}};
        },
    .complete = aimDraw,
    .cost = [](const Sizes& s) { return double(s[0]) * double(s[1]) / 16; },
    .shareUsed = sharePastEdge,
    .aimAtShare = aimPastEdge};

}  // namespace ulpine
