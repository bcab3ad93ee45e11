#include <algorithm>

#include "conformance/cases/causal.h"
#include "conformance/cases/families.h"
#include "conformance/oracle/sums.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const std::size_t t = subject.size("t"), heads = subject.size("heads"), dim = subject.size("dim");
  Tensor p = subject.floats("p");
  const Tensor v = subject.floats("v");
  for (std::size_t row = 0; row < t * heads; ++row) {
    // Adding a zero term changes neither a sum's bits nor its bound.
    std::ranges::fill(p.edit<float>().subspan(row * t, t).subspan(row / heads + 1), 0);
  }
  std::vector<Estimate> y(t * heads * dim);
  for (std::size_t h = 0; h < heads; ++h) {
    const auto head = estimateProduct(headOf(p, h, t, heads, t), headOf(v, h, t, heads, dim), {},
                                      profile, subject.inputs == Inputs::independent);
    for (std::size_t i = 0; i < t; ++i) std::copy_n(&head[i * dim], dim, &y[(i * heads + h) * dim]);
  }
  return only(std::move(y));
}

const Registration causalMatmul({
    .name = "causal_matmul",
    .result = "y[i,h] = Σ p[i,h,j]·v[j,h] over j ≤ i",
    .operands = {input("p", {"t", "heads", "t"}), input("v", {"t", "heads", "dim"}),
                 output("y", {"t", "heads", "dim"})},
    .sizes = {{"t", 385}, {"heads", 129}, {"dim", 4097}},
    .domain = "p may hold any bits above the diagonal.",
    .bound = sumBound,
    .derivation = sumDerivation,
    .expect = expect,
    .families = productFamilies(),
    .complete = poisonAboveDiagonal,
    .landmarks = {{48, 2, 16}, {65, 3, 129}, {128, 12, 64}, {1025, 1, 5}, {1024, 12, 64}},
    .arithmetic = causalArithmetic,
});

}  // namespace
}  // namespace ulpine
