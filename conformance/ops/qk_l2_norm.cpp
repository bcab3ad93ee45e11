#include "conformance/cases/l2_families.h"
#include "conformance/oracle/norms.h"
#include "reference/math/l2_norm.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const std::size_t dim = subject.size("dim");
  const double eps = subject.scalar("eps");
  Expectation out;
  for (const char* name : {"q", "k"}) {
    const auto x = subject.values(name);
    const auto y = reference::math::l2Norm(x, dim, eps);
    out.push_back(estimateNormalised(x, y, dim, Divisor::floored, eps, profile));
  }
  return out;
}

/// Row families shape only the first operand. So each runs twice, and k takes the heads of the
/// first run, with fresh signs so that no two are alike.
Families forBothOperands(Families families) {
  for (Family& family : families) {
    if (family.inputs == Inputs::independent) continue;
    family.fill = [fill = family.fill](Draft& draft) {
      fill(draft);
      const std::vector<double> heads(draft.main().begin(), draft.main().end());
      fill(draft);
      std::size_t at = 0;
      for (double& value : draft["k"]) {
        const double taken = heads[at++ % heads.size()];
        value = taken == 0 ? 0 : draft.random.sign() * taken;
      }
    };
  }
  return families;
}

const Registration qkL2Norm({
    .name = "qk_l2_norm",
    .result = "l2_norm of every head of q and of k, in place",
    .operands = {updated("q", {"rows", "q_heads", "dim"}),
                 updated("k", {"rows", "k_heads", "dim"})},
    .sizes = {{"rows"}, {"q_heads", 1025}, {"k_heads", 1025}, {"dim"}},
    .scalars = {{"eps", 1e-12, 1e-2, 1e-6}},
    .domain = "Either head count may be the larger, and neither need divide the other.",
    .bound = l2Bound,
    .derivation = l2Derivation,
    .expect = expect,
    .families = forBothOperands(l2Families()),
    // The larger ones are past where a kernel starts to share the heads among threads.
    .landmarks = {{16, 4, 6, 17},
                  {23, 7, 3, 64},
                  {1, 16, 16, 128},
                  {13, 5, 11, 1031},
                  {67, 32, 8, 128},
                  {2053, 16, 32, 128}},
});

}  // namespace
}  // namespace ulpine
