#include <algorithm>

#include "conformance/cases/draws.h"
#include "conformance/cases/families.h"
#include "conformance/oracle/sampling.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const std::uint64_t state = subject["state"].view<std::uint64_t>()[0];
  const auto tokens = allowedTokens(subject.values("x"), subject.size("k"),
                                    subject.scalar("temperature"), state, profile);
  return {{.allowed = {reference::splitMix(state).first}}, {.allowed = tokens}};
}

/// One call shows one token, so a random draw would test little. This one lies at either end of
/// [0, 1), or just to one side of the edge between two tokens.
void aimDraw(Draft& draft) {
  Random& random = draft.random;
  std::vector<double> x;
  for (const double value : draft.main()) x.push_back(draft.stored(value));
  const auto shares = keptShares(x, draft.size("k"), draft.scalar("temperature"));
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
  const auto x = draft.main();
  const double slope = draft.random.sign() * draft.scalar("temperature") / double(x.size());
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = slope * double(i);
}

const Registration sampleTopK({
    .name = "sample_top_k",
    .result = "a token drawn, in index order, among the scores that reach the k-th largest, with "
              "weights exp((x − max)/temperature); state advances one SplitMix64 step",
    .operands = {input("x", {"n"}), updated("state", {"1"}, Type::u64),
                 output("token", {"1"}, Type::u32)},
    .sizes = {{"n"}, {"k", 4097}},
    .scalars = {{"temperature", 0.05, 10, 1}},
    .domain = "k may exceed n. −∞ is allowed if some entry is finite.",
    .bound = "draw within rounding",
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
    .expect = expect,
    .families = rankFamilies() + maskFamilies() +
                Families{{"gentle slope", fillGentleSlope, Inputs::any, 6}},
    .complete = aimDraw,
    .landmarks = {{1031, 1031}, {4099, 300}, {50257, 40}},
    .arithmetic = [](const Sizes& s) { return double(s[0]) * double(s[1]); },
});

}  // namespace
}  // namespace ulpine
