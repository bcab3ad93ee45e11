#include <algorithm>

#include "conformance/ops/by_hand/lattice.h"
#include "conformance/ops/by_hand/utterances.h"
#include "conformance/ops/catalogue.h"
#include "reference/exact/transducer.h"

namespace ulpine {
namespace {

using Integers = std::span<const std::int32_t>;

Integers integersOf(const Case& testCase, std::string_view name) {
  return testCase[name].view<std::int32_t>();
}

Utterance utteranceOf(const Case& testCase, std::size_t b) {
  return {b, std::size_t(integersOf(testCase, "t_len")[b]),
          integersOf(testCase, "labels")
              .subspan(b * testCase.size("u"), integersOf(testCase, "u_len")[b])};
}

std::optional<Expectation> expectLattices(const Case& testCase, const Profile& profile) {
  const reference::math::RnntShape shape{testCase.size("t"), testCase.size("u"),
                                         testCase.size("vocab")};
  const auto x = testCase.values("x");
  const auto truth =
      reference::math::rnntLoss(x, integersOf(testCase, "labels"), integersOf(testCase, "t_len"),
                                integersOf(testCase, "u_len"), shape);
  Expectation out(2);
  auto &loss = out[0].elements, &dx = out[1].elements;
  dx.assign(x.size(), {0, 0});
  for (std::size_t b = 0; b < truth.loss.size(); ++b) {
    loss.push_back(estimateUtterance(utteranceOf(testCase, b), shape, x, truth, profile, dx));
  }
  return out;
}

bool indicesInRange(const Case& testCase) {
  if (!allWithin(testCase["t_len"], 1, double(testCase.size("t"))) ||
      !allWithin(testCase["u_len"], 0, double(testCase.size("u")))) {
    return false;
  }
  const std::size_t vocab = testCase.size("vocab");
  const auto isLabel = [&](std::int32_t label) { return label > 0 && std::size_t(label) < vocab; };
  for (std::size_t b = 0; b < testCase.size("batch"); ++b) {
    if (!std::ranges::all_of(utteranceOf(testCase, b).labels, isLabel)) return false;
  }
  return true;
}

std::optional<ExactOutputs> exactLattices(const Case& c, const Profile&) {
  namespace exact = reference::exact;
  const std::size_t u = c.size("u"), vocab = c.size("vocab"), each = c.size("t") * (u + 1) * vocab;
  const auto sequence = [=, &c](std::size_t b) {
    const Utterance utterance = utteranceOf(c, b);
    return exact::transduce([&x = c["x"], first = b * each](std::size_t i) { return x[first + i]; },
                            u + 1, vocab, utterance.frames, utterance.labels);
  };
  return ExactOutputs{{[=](std::size_t b) { return sequence(b).loss; }},
                      {exact::byRows(each, [=](std::size_t b) { return sequence(b).gradient; })}};
}

Aims aimsAtLogits() {
  Aims aims;
  aims.byHazard[Hazard::logits] = {{0, {3}}};
  return aims;
}

}  // namespace

const ByHand rnntLossByHand{
    .expect = expectLattices,
    .exact = exactLattices,
    .derivation =
        R"(A kernel may keep the whole lattice in f32, as logarithms: α of reaching a node, β of finishing
from it, and Z = −loss of all paths. Here u is the unit roundoff.

An edge's log-probability y is off as a log_softmax is. Adding it to α or β, perhaps as a logit
and a normaliser apart, rounds twice at the size of the result and once at |x| + |m| + L. Joining
two edges, max + log(1 + exp(−gap)), adds 18u and a rounding of the result. That function rises
with both arguments and is convex, so a node is worst off when both edges are at their highest.
The errors A of α and B of β therefore follow the lattice's own recursion, in which an unlikely
edge counts for little:

    A = log Σ share·exp(A′ + the edge's error) + u(18 + |α|),

over the edges into the node, and B likewise. The loss comes from either end, perhaps in base 2:
its error E is the larger of the two, and H = E + 2u·loss.

The gradient is exp(α + β + y − Z), less exp(α + y + β′ − Z) if the symbol leads to a node with β′.
These cancel, so each term w keeps its own error. Its exponent inherits those of its four parts and
up to four roundings at |α| + |β| + |y|, together D, and may be split between two exponentials:

    H = Σ w·expm1(D + (2|log w| + 19)u).

A node whose share could exceed e¹⁰ is not judged. Past the lengths the gradient is exactly 0. A
sequence's errors all move together, so the precision gate does not apply.)",
    .aims = aimsAtLogits(),
    .families = utteranceFamilies,
    // A node costs the oracle about as much as four elements do.
    .cost = [](const Sizes& s) { return 4 * double(s[0]) * double(s[1]) * (double(s[2]) + 1); },
    .indicesInRange = indicesInRange};

}  // namespace ulpine
