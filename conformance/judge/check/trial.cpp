#include "conformance/judge/check/trial.h"

#include <algorithm>
#include <cstring>

namespace ulpine {

Trial tryCase(Harness& harness, const Case& testCase, const Placement& layout,
              const Profile& profile, const Expectation& expectation) {
  Trial trial{harness.run(testCase, layout)};
  if (!trial.outcome.after.empty()) {
    trial.measurement =
        judge(testCase, expectation, trial.outcome.after, profile, trial.outcome.claim);
  }
  if (trial.outcome.fault) trial.measurement.fault = trial.outcome.fault;
  return trial;
}

Trial tryCase(Harness& harness, const Case& testCase, const Placement& layout,
              const Profile& profile) {
  return tryCase(harness, testCase, layout, profile, testCase.expect(profile));
}

bool sameBits(const Case& testCase, const Expectation& expectation, std::span<const Tensor> first,
              std::span<const Tensor> second) {
  auto expected = expectation.begin();
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (!testCase.op->operands[i].isWritten()) continue;
    const std::vector<Estimate>& elements = (expected++)->elements;
    const std::size_t width = bytesOf(first[i].type());
    for (std::size_t at = 0; at < first[i].size(); ++at) {
      if (!elements.empty() && !elements[at].judged()) continue;
      if (std::memcmp(&first[i].bytes()[at * width], &second[i].bytes()[at * width], width) != 0)
        return false;
    }
  }
  return true;
}

}  // namespace ulpine
