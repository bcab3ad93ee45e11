#include "conformance/cases/families.h"
#include "conformance/ops/forms.h"
#include "conformance/oracle/sums.h"
#include "reference/math/add_bias.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const auto dy = subject.values("dy"), dbias = subject.values("dbias");
  const auto sums = reference::math::addBiasBwd(dy, dbias);
  return eachElement(sums.size(), [&](std::size_t c) {
    Terms terms;
    terms.add(dbias[c]);
    for (std::size_t at = c; at < dy.size(); at += sums.size()) terms.add(dy[at]);
    terms.sum = sums[c];
    return estimateSum(terms, profile);
  });
}

/// dbias all but cancels its column, so that even a 16-bit result shows one lost term.
void fillBalancedIntegers(Draft& draft) {
  fillSmallIntegers(draft);
  const auto dy = draft["dy"], dbias = draft["dbias"];
  for (std::size_t at = 0; at < dy.size(); ++at) dbias[at % dbias.size()] -= dy[at];
}

/// Each column has a few terms, so H is a few roundings at any length.
void fillSparseProbe(Draft& draft) {
  const auto dy = draft["dy"], dbias = draft["dbias"];
  const std::size_t rows = draft.size("rows"), terms = 1 + draft.random.below(4);
  const bool fresh = draft.random.oneIn(2);
  for (std::size_t c = 0; c < dbias.size(); ++c) {
    dbias[c] = fresh ? 0 : draft.random.uniform(1, 2);
    for (std::size_t i = 0; i < terms; ++i) {
      dy[draft.random.tellingIndex(rows) * dbias.size() + c] = draft.random.uniform(1, 2);
    }
  }
}

const Registration addBiasBwd({
    .name = "add_bias_bwd",
    .result = "dbias + the column sums of dy",
    .operands = {input("dy", {"rows", "cols"}), updated("dbias", {"cols"})},
    .sizes = {{"rows"}, {"cols"}},
    .bound = sumBound,
    .derivation = sumDerivation,
    .expect = expect,
    .families = Families{{"balanced integers", fillBalancedIntegers},
                         {"small integers", fillSmallIntegers},
                         {"a few terms a column", fillSparseProbe, Inputs::any, 3}} +
                generalFamilies(),
    .landmarks = {{8, 1031}, {67, 129}, {128, 3072}, {1027, 1031}, {4099, 65}, {4099, 4099}},
});

}  // namespace
}  // namespace ulpine
