#include "conformance/judge/diagnosis/probes.h"

#include <algorithm>
#include <utility>

#include "conformance/data/bytes.h"

namespace ulpine {
namespace {

/// Where a rival's formula breaks down and so does the kernel, the two agree.
void excuseBreakdowns(Expectation& rival, const Probe& probe) {
  auto expected = rival.begin();
  for (std::size_t i = 0; i < probe.testCase.operands.size(); ++i) {
    if (!probe.testCase.op->operands[i].isWritten()) continue;
    std::vector<Estimate>& elements = (expected++)->elements;
    for (std::size_t at = 0; at < elements.size(); ++at) {
      if (std::isfinite(elements[at].value) || elements[at].bound == 0) continue;
      elements[at] =
          std::isfinite(probe.trial.outcome.after[i][at]) ? Estimate{std::nan(""), 0} : Estimate{};
    }
  }
}

bool differs(const Expectation& rival, const Expectation& truth) {
  const auto admits = [](const Estimate& a, const Estimate& b) {
    return !a.judged() || std::abs(a.value - b.value) <= a.limit() / 2 || a.value == b.value;
  };
  return !std::ranges::equal(rival, truth, [&](const Expected& a, const Expected& b) {
    return a.allowed == b.allowed && std::ranges::equal(a.elements, b.elements, admits);
  });
}

bool agrees(const Probe& probe, const Rival& rival, bool& anyDiffers) {
  std::optional<Expectation> expectation = rival(probe.testCase);
  if (!expectation) return false;
  excuseBreakdowns(*expectation, probe);
  anyDiffers = anyDiffers || differs(*expectation, probe.expectation);
  Case bounded = probe.testCase;
  bounded.inputs = Inputs::any;
  return !judgeByRival(bounded, *expectation, probe.trial.outcome.after).fault;
}

}  // namespace

void Probe::focusOnFault() {
  const std::string& where = trial.measurement.fault->where;
  for (output = expectation.size() - 1;
       output > 0 && !where.starts_with(testCase.op->operands[operand()].name + '[');)
    --output;
  if (expectation[output].elements.empty()) output = 0;
}

const Tensor& Probe::got() const { return trial.outcome.after.at(operand()); }

bool Probe::isWrongAt(std::size_t at) const {
  const Estimate& estimate = expected()[at];
  // As under directed rounding, so that no choice of rounding counts as a fault here.
  const double allowed = isFloating(got().type())
                             ? Allowance(got().type(), {.directed = true}).radiusOf(estimate)
                             : estimate.bound;
  return estimate.judged() && !(std::abs(got()[at] - estimate.value) <= allowed);
}

Probes::Probes(const Profile& profile, const Counterexample& smallest)
    : profile(profile),
      op(*smallest.testCase.op),
      type(smallest.testCase.call.type),
      failing{
          {smallest.testCase, smallest.layout, smallest.testCase.expect(profile), smallest.trial}} {
  failing.front().focusOnFault();
}

void Probes::charge(const Case& testCase) const {
  allowance_ -= op.work(testCase.call.sizes);
  if (allowance_ <= 0) throw OutOfAllowance();
}

Expectation Probes::expect(const Case& testCase) const {
  charge(testCase);
  return testCase.expect(profile);
}

bool Probes::explainedBy(const Rival& rival) const {
  // Any formula near the true one would explain a fault that only the finer gates see.
  const auto outOfBound = [](const Probe& probe) {
    return !(probe.trial.measurement.ofBound <= 1 && probe.trial.measurement.ofLimit <= 4);
  };
  // One that merely allows more than the truth does explains nothing.
  bool anyDiffers = false;
  const auto fits = [&](const Probe& probe) {
    charge(probe.testCase);
    return agrees(probe, rival, anyDiffers);
  };
  return std::ranges::any_of(failing, outOfBound) && std::ranges::all_of(failing, fits) &&
         anyDiffers && std::ranges::all_of(passing, fits);
}

bool Probes::explainedByChange(const Change& change) const {
  return explainedBy([&](Case testCase) -> std::optional<Expectation> {
    testCase.inputs = Inputs::any;
    if (!change(testCase)) return std::nullopt;
    return testCase.expect(profile);
  });
}

bool Probes::isJustOutside() const {
  return std::ranges::all_of(
      failing, [](const Probe& probe) { return probe.trial.measurement.ofLimit <= 2; });
}

bool Probes::wouldPassUnder(const Profile& other) const {
  return std::ranges::all_of(failing, [&](const Probe& probe) {
    const Outcome& outcome = probe.trial.outcome;
    charge(probe.testCase);
    return !judge(probe.testCase, outcome.after, other, outcome.claim).fault;
  });
}

bool Probes::explainedByProfile(const Profile& other) const {
  const auto isStillJudged = [&](const Probe& probe) {
    charge(probe.testCase);
    const std::vector<Estimate> wider = probe.testCase.expect(other)[probe.output].elements;
    double squares = 0, count = 0;
    for (std::size_t at = 0; at < wider.size(); ++at) {
      if (wider[at].typical > 0 && probe.got().type() == Type::f32) {
        const double sigmas = (probe.got()[at] - wider[at].value) / wider[at].typical;
        squares += sigmas * sigmas;
        count += 1;
      }
      if (probe.isWrongAt(at) && !(4 * wider[at].limit() <
                                   std::max({std::abs(wider[at].value), wider[at].scale, 0x1p-10})))
        return false;
    }
    // On enough elements, errors that it explains are of its typical size.
    return count < 64 || squares <= count;
  };
  return wouldPassUnder(other) &&
         2 * std::ranges::count_if(failing, isStillJudged) > std::ssize(failing);
}

bool editRows(Case& testCase, Hazard hazard, const std::function<void(Row)>& edit) {
  if (!testCase.op->aims.has(hazard)) return false;
  bool changed = false;
  for (const Aim& aim : testCase.op->aims.byHazard.at(hazard)) {
    Tensor& tensor = testCase.operands[aim.operand];
    std::vector<double> values = tensor.values();
    editRowsOf(values, testCase.op->operands[aim.operand].shapeAt(testCase.call.sizes), aim, edit);
    changed =
        editEach(tensor, [next = values.begin()](double) mutable { return *next++; }) || changed;
  }
  return changed;
}

bool editEach(Tensor& tensor, const std::function<double(double)>& edit) {
  std::vector<double> values = tensor.values();
  for (double& value : values) value = edit(value);
  const Tensor before = std::exchange(tensor, Tensor(tensor.type(), tensor.shape(), values));
  return !sameBytes(before.bytes(), tensor.bytes());
}

std::vector<std::size_t> floatingInputs(const Op& op) {
  std::vector<std::size_t> inputs;
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    if (op.operands[i].isRead() && op.operands[i].isFloating()) inputs.push_back(i);
  }
  return inputs;
}

bool hasOperand(const Op& op, std::string_view name) {
  return std::ranges::count(op.operands, name, &Operand::name) != 0;
}
bool hasFamily(const Op& op, std::string_view name) {
  return std::ranges::count(op.families, name, &Family::name) != 0;
}

}  // namespace ulpine
