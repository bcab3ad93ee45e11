#include <algorithm>

#include "conformance/cases/causal.h"
#include "conformance/cases/families.h"
#include "conformance/oracle/sums.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const std::size_t t = subject.size("t"), heads = subject.size("heads"), dim = subject.size("dim");
  const Tensor q = subject.floats("q"), k = subject.floats("k");
  std::vector<Estimate> s(t * heads * t);
  for (std::size_t h = 0; h < heads; ++h) {
    const auto head =
        estimateScores(headOf(q, h, t, heads, dim), headOf(k, h, t, heads, dim),
                       subject.scalar("scale"), profile, subject.inputs == Inputs::independent);
    for (std::size_t i = 0; i < t; ++i) std::copy_n(&head[i * t], i + 1, &s[(i * heads + h) * t]);
  }
  return only(std::move(s));
}

Families families() {
  Families families = productFamilies();
  families.front().fill = [](Draft& draft) {
    fillSmallIntegers(draft);
    draft.setScalar("scale", draft.random.oneOf({0.0625, 0.25, 1, 4}));
  };
  return families;
}

const Registration maskedScores({
    .name = "masked_scores",
    .result = "s[i,h,j] = scale·(q[i,h]·k[j,h]) for j ≤ i; the rest may hold anything",
    .operands = {input("q", {"t", "heads", "dim"}), input("k", {"t", "heads", "dim"}),
                 output("s", {"t", "heads", "t"})},
    .sizes = {{"t", 385}, {"heads", 129}, {"dim", 4097}},
    .scalars = {{"scale", 1e-3, 4, 0.125}},
    .bound = "n + 4 ULP of Σ|terms|",
    .derivation =
        R"(A matmul's sum of n non-zero terms t (see `explain matmul`), and a scale that may be applied to
the sum, to q or k, or as its root to both. That costs each term 2 roundings, or 4 for the roots:

    H = scale·expm1((n + 4)u)·Σ|t|.

With integer terms and a scale that is a power of 4, H = 0.)",
    .expect = expect,
    .families = families(),
    .landmarks = {{48, 2, 16}, {65, 3, 129}, {128, 12, 64}, {1025, 1, 5}, {1024, 12, 64}},
    .arithmetic = causalArithmetic,
});

}  // namespace
}  // namespace ulpine
