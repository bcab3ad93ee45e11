#include "reference/math/cross_entropy.h"

#include "conformance/cases/labels.h"
#include "conformance/ops/forms.h"
#include "conformance/oracle/log_weights.h"
#include "conformance/oracle/sums.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const auto x = subject.values("x");
  const auto labels = subject["labels"].view<std::int32_t>();
  const std::size_t cols = subject.size("cols");
  Terms terms{.whole = false};
  double inherited = 0, counted = 0;
  for (std::size_t r = 0; r < labels.size(); ++r) {
    if (labels[r] < 0) continue;
    const auto logits = std::span(x).subspan(r * cols, cols);
    const LogWeights row(logits, profile);
    for (const double term : {row.weights().largest(), row.logTotal(), -logits[labels[r]]}) {
      terms.add(term);
    }
    inherited += row.error(labels[r]);
    ++counted;
  }
  terms.magnitude += inherited;
  return only({{reference::math::crossEntropy(x, labels, cols),
                inherited + estimateSum(terms, profile).bound, counted + terms.magnitude}});
}

/// A drawn shape with this many rows often has one column, where every loss is 0.
Op withLongSums(Op op) {
  op.landmarks.insert(op.landmarks.end(), {{1027, 5}, {4099, 3}, {8195, 2}, {65537, 2}});
  return op;
}

const Registration crossEntropy(withLongSums(rowwise({
    .name = "cross_entropy",
    .result = "Σ −log_softmax(x)[label] over the rows; a negative label adds nothing",
    .operands = {input("x", {"rows", "cols"}), input("labels", {"rows"}, Type::i32),
                 output("loss", {"1"})},
    .domain = labelsDomain,
    .bound = "log_softmax's, and 3·rows ULP of Σ|terms|",
    .derivation =
        R"(Each labelled row adds m + L − x[label], in log_softmax's notation, and brings that op's bound Hᵣ
with it. A kernel may add these three to the loss together or apart, so the loss is a sum of k
non-zero terms, at most three a row, in any order:

    H = ΣHᵣ + expm1(ku)·Σ(|m| + L + |x[label]| + Hᵣ).

With no labelled row the loss is exactly 0. One output is too few for the precision gate. In a long
sum H exceeds one row's part, so some inputs put the whole loss in a few rows.)",
    .expect = expect,
    .families = labelledFamilies(),
    .indicesInRange = labelsInRange,
})));

}  // namespace
}  // namespace ulpine
