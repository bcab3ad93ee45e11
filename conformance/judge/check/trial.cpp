#include "conformance/judge/check/trial.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "conformance/data/bytes.h"

namespace ulpine {

namespace {

Trial tried(Harness& harness, const Case& testCase, const Placement& layout,
            const std::function<Measurement(const Outcome&)>& measure) {
  Trial trial{harness.run(testCase, layout)};
  if (!trial.outcome.after.empty()) trial.measurement = measure(trial.outcome);
  std::optional<Fault>& fault = trial.measurement.fault;
  if (trial.outcome.fault) fault = trial.outcome.fault;
  if (layout.spread && fault && fault->element)
    fault->where = layout.spread->nameOf(testCase, fault->element->first, fault->element->second);
  return trial;
}

}  // namespace

Trial tryCase(Harness& harness, const Case& testCase, const Placement& layout,
              const Profile& profile, const Expectation& expectation) {
  return tried(harness, testCase, layout, [&](const Outcome& outcome) {
    return judge(testCase, expectation, outcome.after, profile, outcome.claim);
  });
}

Trial tryCase(Harness& harness, const Case& testCase, const Placement& layout,
              const Profile& profile) {
  return tried(harness, testCase, layout, [&](const Outcome& outcome) {
    return judge(testCase, outcome.after, profile, outcome.claim);
  });
}

std::string describeCase(const Case& testCase, const Placement& layout) {
  if (const auto views = viewsOf(testCase, layout.arrangements); !views.empty())
    return fmt::format("{}; {}", describeCase(testCase), describeViews(testCase, views));
  if (!layout.spread) return describeCase(testCase);
  return fmt::format("{}, inputs: {} in a sample of {} along {}",
                     describeCall(*testCase.op, layout.spread->callOf(testCase.call)),
                     testCase.family, layout.spread->rows(),
                     testCase.op->sizes[layout.spread->size].name);
}

bool sameBits(const Case& testCase, const Expectation& expectation, std::span<const Tensor> first,
              std::span<const Tensor> second) {
  auto expected = expectation.begin();
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (!testCase.op->operands[i].isWritten()) continue;
    const std::vector<Estimate>& elements = (expected++)->elements;
    if (sameBytes(first[i].bytes(), second[i].bytes())) continue;
    const std::size_t width = bytesOf(first[i].type()), length = blockLength(first[i].type());
    for (std::size_t at = 0; at < first[i].size() / length; ++at) {
      if (!elements.empty() && !elements[at * length].judged()) continue;
      if (std::memcmp(&first[i].bytes()[at * width], &second[i].bytes()[at * width], width) != 0)
        return false;
    }
  }
  return true;
}

}  // namespace ulpine
