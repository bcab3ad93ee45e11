#include "conformance/oracle/exact/oracle.h"

#include "conformance/data/files/names.h"
#include "conformance/oracle/exact/form.h"
#include "reference/threads/threads.h"

namespace ulpine {
namespace {

const std::vector<std::string> oracleNames{"binary64", "mpfr"};

/// Outside the domain, NaN, infinities and the sign of zero are IEEE 754's conventions, which real
/// arithmetic has nothing to say about.
bool isConvention(double binary64, double mpfr) {
  return !std::isfinite(binary64) || !std::isfinite(mpfr) || (binary64 == 0 && mpfr == 0);
}

void revalue(Expected& expected, const exact::Values& values, Inputs inputs) {
  // Pieces are whole rows, and few, since each starts by working out what its row shares.
  const std::size_t length = expected.rowLength, rows = expected.elements.size() / length;
  const std::size_t grain = rows / (4 * reference::threadCount()) + 1;
  reference::parallelFor(rows, grain, [&](std::size_t begin, std::size_t end) {
    const exact::Values own = exact::slice(values, begin * length);
    for (std::size_t i = 0; i < (end - begin) * length; ++i) {
      Estimate& estimate = expected.elements[begin * length + i];
      if (!estimate.judged()) continue;
      const auto value = double(own(i));
      if (inputs != Inputs::special || !isConvention(estimate.value, value)) estimate.value = value;
    }
  });
}

}  // namespace

std::string_view nameOf(Oracle oracle) { return oracleNames.at(std::size_t(oracle)); }

Oracle oracleNamed(std::string_view name) {
  return Oracle(indexOfName("oracle", std::string(name), oracleNames));
}

Expectation expectationOf(const Case& subject, const Profile& profile, Oracle oracle) {
  Expectation expectation = subject.expect(profile);
  if (oracle == Oracle::binary64) return expectation;
  const ExactOutputs outputs = exactOutputs(subject, profile);
  for (std::size_t i = 0; i < expectation.size(); ++i) {
    expectation[i].allowed = outputs.at(i).allowed;
    if (outputs[i].values) revalue(expectation[i], outputs[i].values, subject.inputs);
  }
  return expectation;
}

}  // namespace ulpine
