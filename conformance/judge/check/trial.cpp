#include "conformance/judge/check/trial.h"

#include <algorithm>
#include <cstring>

namespace ulpine {

bool leadsWithRows(const Op& op, const Operand& operand) {
  return operand.extents.front() == op.sizes.front().name;
}

bool hasIndependentRows(const Op& op) {
  const std::string& rows = op.sizes.front().name;
  return std::ranges::all_of(op.operands, [&](const Operand& operand) {
    const auto uses = std::ranges::count_if(operand.extents, [&](const std::string& extent) {
      return extent == rows || extent.ends_with('+' + rows);
    });
    return leadsWithRows(op, operand) ? uses == 1 : uses == 0 && !operand.isWritten();
  });
}

std::optional<std::size_t> earlierRowsOf(const Op& op) {
  for (const Operand& operand : op.operands) {
    for (const std::string& extent : operand.extents) {
      if (extent.ends_with('+' + op.sizes.front().name))
        return op.sizeIndex(extent.substr(0, extent.find('+')));
    }
  }
  return std::nullopt;
}

bool hasSeparableRows(const Op& op) {
  const auto leads = [&](const Operand& operand) {
    return !operand.isWritten() || leadsWithRows(op, operand);
  };
  return hasIndependentRows(op) || (earlierRowsOf(op) && std::ranges::all_of(op.operands, leads));
}

Trial tryCase(Rig& rig, const Case& subject, const Layout& layout, const Profile& profile,
              const Expectation& expectation) {
  Trial trial{rig.run(subject, layout)};
  if (!trial.outcome.after.empty()) {
    trial.measurement =
        judge(subject, expectation, trial.outcome.after, profile, trial.outcome.claim);
  }
  if (trial.outcome.fault) trial.measurement.fault = trial.outcome.fault;
  return trial;
}

Trial tryCase(Rig& rig, const Case& subject, const Layout& layout, const Profile& profile) {
  return tryCase(rig, subject, layout, profile, subject.expect(profile));
}

bool sameBits(const Case& subject, const Expectation& expectation, std::span<const Tensor> first,
              std::span<const Tensor> second) {
  auto expected = expectation.begin();
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (!subject.op->operands[i].isWritten()) continue;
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
