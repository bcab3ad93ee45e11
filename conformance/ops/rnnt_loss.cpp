#include <algorithm>

#include "conformance/cases/utterances.h"
#include "conformance/oracle/lattice.h"

namespace ulpine {
namespace {

using Integers = std::span<const std::int32_t>;

Integers integersOf(const Case& subject, std::string_view name) {
  return subject[name].view<std::int32_t>();
}

Utterance utteranceOf(const Case& subject, std::size_t b) {
  return {b, std::size_t(integersOf(subject, "t_len")[b]),
          integersOf(subject, "labels")
              .subspan(b * subject.size("u"), integersOf(subject, "u_len")[b])};
}

Expectation expect(const Case& subject, const Profile& profile) {
  const reference::math::RnntShape shape{subject.size("t"), subject.size("u"),
                                         subject.size("vocab")};
  const auto x = subject.values("x");
  const auto truth =
      reference::math::rnntLoss(x, integersOf(subject, "labels"), integersOf(subject, "t_len"),
                                integersOf(subject, "u_len"), shape);
  Expectation out(2);
  auto &loss = out[0].elements, &dx = out[1].elements;
  dx.assign(x.size(), {0, 0});
  for (std::size_t b = 0; b < truth.loss.size(); ++b) {
    loss.push_back(estimateUtterance(utteranceOf(subject, b), shape, x, truth, profile, dx));
  }
  return out;
}

bool indicesInRange(const Case& subject) {
  if (!allWithin(subject["t_len"], 1, double(subject.size("t"))) ||
      !allWithin(subject["u_len"], 0, double(subject.size("u")))) {
    return false;
  }
  const std::size_t vocab = subject.size("vocab");
  const auto isLabel = [&](std::int32_t label) { return label > 0 && std::size_t(label) < vocab; };
  for (std::size_t b = 0; b < subject.size("batch"); ++b) {
    if (!std::ranges::all_of(utteranceOf(subject, b).labels, isLabel)) return false;
  }
  return true;
}

const Registration rnntLoss({
    .name = "rnnt_loss",
    .result = "the transducer loss of each sequence's logits, with blank = 0, and its gradient, "
              "which is 0 past the lengths",
    .operands = {input("x", {"batch", "t", "u+1", "vocab"}),
                 input("labels", {"batch", "u"}, Type::i32), input("t_len", {"batch"}, Type::i32),
                 input("u_len", {"batch"}, Type::i32), output("loss", {"batch"}),
                 output("dx", {"batch", "t", "u+1", "vocab"})},
    .sizes = {{"batch", 1025}, {"t", 4097}, {"u", 2049, 0}, {"vocab"}},
    .domain =
        "1 ≤ t_len ≤ t, 0 ≤ u_len ≤ u and 0 < label < vocab. Past a sequence's lengths, x and "
        "labels may hold anything.",
    .bound = "log_softmax's and 3|α| + 18 ULP, at each step of a path",
    .derivation =
        R"(A kernel may keep the whole lattice in f32, as logarithms: α of reaching a node, β of finishing
from it, and Z = −loss of all paths. Here u is the unit roundoff.

An edge's log-probability y is off by log_softmax's bound. Adding it to α or β, perhaps as a logit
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
    .expect = expect,
    .families = utteranceFamilies(),
    .landmarks = {{3, 9, 6, 11},
                  {5, 4, 13, 7},
                  {2, 33, 17, 29},
                  {3, 7, 5, 1031},
                  {2, 150, 40, 5},
                  {1, 259, 257, 2},
                  {1, 1, 3, 65537},
                  {65537, 1, 0, 2},
                  {4, 150, 40, 1024}},
    // A node costs the oracle about as much as four elements do.
    .arithmetic =
        [](const Sizes& s) { return 64 * double(s[0]) * double(s[1]) * (double(s[2]) + 1); },
    .indicesInRange = indicesInRange,
});

}  // namespace
}  // namespace ulpine
