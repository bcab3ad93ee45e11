#include <algorithm>

#include "conformance/cases/families.h"
#include "conformance/oracle/mixing.h"
#include "reference/threads/threads.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const std::size_t t = subject.size("t"), keys = subject.size("past") + t;
  const std::size_t heads = subject.size("heads"), kvHeads = subject.size("kv_heads");
  const std::size_t dim = subject.size("dim");
  const Tensor q = subject.floats("q"), k = subject.floats("k"), v = subject.floats("v");
  const bool withTypical = subject.inputs == Inputs::independent;
  std::vector<Estimate> y(t * heads * dim);
  // A block of queries meets only the keys that its last one sees; the rest would add zeros.
  constexpr std::size_t block = 64, scoresPerThread = 1 << 16;
  const std::size_t blocks = (t + block - 1) / block;
  const auto estimateBlocks = [&](std::size_t begin, std::size_t end) {
    for (std::size_t item = begin; item < end; ++item) {
      const std::size_t h = item / blocks, shared = h / (heads / kvHeads);
      const std::size_t first = item % blocks * block, count = std::min(block, t - first);
      const std::size_t seen = keys - t + first + count;
      const auto scores = estimateScores(headOf(q, h, t, heads, dim).part(first, 0, count, dim),
                                         headOf(k, shared, seen, kvHeads, dim),
                                         subject.scalar("scale"), profile, withTypical);
      const auto mix =
          estimateMix(scores, headOf(v, shared, seen, kvHeads, dim), profile, withTypical);
      for (std::size_t i = 0; i < count; ++i) {
        std::copy_n(&mix[i * dim], dim, &y[((first + i) * heads + h) * dim]);
      }
    }
  };
  reference::parallelFor(heads * blocks, scoresPerThread / (std::min(block, t) * keys) + 1,
                         estimateBlocks);
  return only(std::move(y), dim);
}

/// Every query is `query` in one dimension and 0 in the rest, so key j scores scale·query·key(j).
void setScores(Draft& draft, double query, const std::function<double(std::size_t)>& key) {
  const std::size_t dim = draft.size("dim"), at = draft.random.tellingIndex(dim);
  const auto q = draft["q"], k = draft["k"];
  fillBell(draft);
  for (std::size_t i = 0; i < q.size(); ++i) q[i] = i % dim == at ? query : 0;
  for (std::size_t i = at; i < k.size(); i += dim) k[i] = key(i / dim / draft.size("kv_heads"));
}

std::size_t keysOf(const Draft& draft) { return draft.size("past") + draft.size("t"); }

/// Scores of unit scale to which every dimension adds, and one dimension that shuts out all but
/// some keys. The bound then stays that of a short row, so a lost key or term shows at any length.
void fillSomeLive(Draft& draft) {
  const std::size_t keys = keysOf(draft), dim = draft.size("dim"), gate = dim / 2;
  const auto q = draft["q"], k = draft["k"];
  const double scale = draft.scalar("scale");
  fillBell(draft);
  for (double& value : q) value /= scale * std::sqrt(double(dim));
  if (keys <= 64) return;
  std::vector<bool> live(keys);
  live.front() = live.back() = true;
  for (int i = 0; i < 48; ++i) live[draft.random.tellingIndex(keys)] = true;
  for (std::size_t i = gate; i < q.size(); i += dim) q[i] = 1 / scale;
  for (std::size_t i = gate; i < k.size(); i += dim) {
    if (!live[i / dim / draft.size("kv_heads")]) k[i] -= 150;
  }
}

/// The last key and a few others carry all the weight, and the scores have one term.
void fillFewLive(Draft& draft) {
  const std::size_t keys = keysOf(draft);
  std::vector<double> scores(keys, -150);
  for (int i = 0; i < 4; ++i) scores[i == 0 ? keys - 1 : draft.random.tellingIndex(keys)] = 0;
  setScores(draft, 1 / draft.scalar("scale"),
            [&](std::size_t j) { return scores[j] + draft.random.bell(); });
}

/// Each key outweighs all before it, so a mask that is off by one gives another row of v.
void fillRising(Draft& draft) {
  const auto tile = std::size_t(draft.random.oneOf({1, 1, 8, 32, 128}));
  const double rise = draft.random.oneOf({0.01, 1, 1, 5, -1, 120});
  setScores(draft, rise / draft.scalar("scale"), [&](std::size_t j) {
    const std::size_t step = j / tile;
    return double(step);
  });
}

void fillOffset(Draft& draft) {
  const double offset = draft.random.oneOf({-200, 100, -1000, 1000, -2e4, -2.45e5});
  draft.setScalar("scale", 1);
  setScores(draft, 16, [&](std::size_t) { return (offset + draft.random.bell()) / 16; });
  for (double& value : draft["v"]) value = 1 + value / 16;
}

/// Equal scores beyond any finite stand-in for −∞. Powers of two, so that no honest form rounds
/// them.
void fillVast(Draft& draft) {
  const double top = draft.domain.largest < 0x1p20 ? 0x1p15 : 0x1p20, sign = draft.random.sign();
  draft.setScalar("scale", 1);
  setScores(draft, top, [&](std::size_t) { return sign * top; });
}

void fillPeaked(Draft& draft) {
  fillBell(draft);
  const double gain = draft.random.oneOf({0.01, 4, 30});
  for (double& value : draft["q"]) value *= gain;
}

void fillWideValues(Draft& draft) {
  fillWide(draft);
  for (const char* name : {"q", "k"}) {
    for (double& value : draft[name]) value = draft.random.bell();
  }
}

void fillEqualWeights(Draft& draft) {
  fillSmallIntegers(draft);
  std::ranges::fill(draft[draft.random.oneIn(2) ? "q" : "k"], 0);
}

const Registration attention({
    .name = "attention",
    .result = "softmax(scale·q·kᵀ)·v, where query i sees keys 0…past+i and head h uses key head "
              "h / (heads / kv_heads)",
    .operands = {input("q", {"t", "heads", "dim"}), input("k", {"past+t", "kv_heads", "dim"}),
                 input("v", {"past+t", "kv_heads", "dim"}), output("y", {"t", "heads", "dim"})},
    .sizes = {{"t", 257}, {"past", 32769, 0}, {"heads", 72}, {"kv_heads", 33}, {"dim", 1025}},
    .scalars = {{"scale", 1e-3, 4, 0.125}},
    .domain = "kv_heads divides heads.",
    .bound = "S(dim + 4) + 3d + 12n ULP",
    .derivation =
        R"(Key j's score s is off by at most masked_scores's bound, about (dim + 4)u·Sⱼ with
Sⱼ = scale·Σ|q·kⱼ| termwise. Its weight adds softmax's (3dⱼ + 8)u, with dⱼ = |sⱼ| + |m|. Each of the
n live keys may rescale the sum and the output and adds to both, which is 12u. Call the total aⱼ.
Changing the weights by factors within exp(±aⱼ), above and below the line, moves y by at most

    H = Σpⱼ·expm1(aⱼ)(|vⱼ| + |y|) / Σpⱼ·exp(−aⱼ),

and never by more than |y| + max|v|, since any weights give a mean of v. With Qⱼ the score's own σ/u,

    σ = u·√(Σpⱼ²(Qⱼ² + dⱼ² + 16 + n/3)(vⱼ² + y²) + ny²).

Probabilities declared narrower, with roundoff u′, add u′(Σp|v| + |y|) to H and a third of it to σ.)",
    .expect = expect,
    .families = {{"some live keys", fillSomeLive},
                 {"unit scale", fillBell, Inputs::independent, 2},
                 {"few live keys", fillFewLive, Inputs::any, 3},
                 {"rising scores", fillRising, Inputs::any, 3},
                 {"large offset", fillOffset, Inputs::any, 2},
                 {"vast equal scores", fillVast},
                 {"peaked", fillPeaked, Inputs::any, 2},
                 {"equal weights", fillEqualWeights},
                 {"values of every scale", fillWideValues}},
    .landmarks = {{16, 0, 4, 2, 16},
                  {33, 7, 6, 3, 8},
                  {67, 0, 2, 1, 129},
                  {130, 61, 4, 4, 32},
                  {1, 1023, 12, 12, 64},
                  {128, 0, 12, 12, 64},
                  {1025, 0, 1, 1, 4},
                  {1024, 0, 12, 12, 64}},
    .reconcile = [](Sizes& s) { s[2] = (s[2] + s[3] - 1) / s[3] * s[3]; },
    // A score costs the oracle about as much as an element does.
    .arithmetic =
        [](const Sizes& s) {
          return double(s[0]) * (double(s[0]) + double(s[1])) * double(s[2]) *
                 (2 * double(s[4]) + 16);
        },
});

}  // namespace
}  // namespace ulpine
