#include "conformance/cases/causal.h"
#include "conformance/cases/families.h"
#include "conformance/oracle/weights.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const std::size_t t = subject.size("t"), heads = subject.size("heads");
  const auto s = subject.values("s");
  std::vector<Estimate> p(s.size());
  for (std::size_t row = 0; row < t * heads; ++row) {
    const std::size_t visible = row / heads + 1;
    Weights({&s[row * t], visible}, profile).estimate({&p[row * t], visible});
  }
  return only(std::move(p), t);
}

const Registration causalSoftmax({
    .name = "causal_softmax",
    .result = "the softmax of s[i,h,0…i]; the rest of p may hold anything",
    .operands = {input("s", {"t", "heads", "t"}), output("p", {"t", "heads", "t"})},
    .sizes = {{"t", 385}, {"heads", 1025}},
    .domain = "s may hold any bits above the diagonal.",
    .bound = softmaxBound,
    .derivation = softmaxDerivation,
    .expect = expect,
    .families = logitFamilies(),
    .complete = poisonAboveDiagonal,
    .landmarks = {{48, 2}, {128, 12}, {1025, 1}, {1024, 12}},
});

}  // namespace
}  // namespace ulpine
