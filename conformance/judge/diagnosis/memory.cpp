#include <fmt/core.h>
#include <algorithm>

#include "conformance/judge/diagnosis/hypotheses.h"

namespace ulpine {
namespace {

using Kind = Outcome::Kind;

/// Round addresses, and small numbers all around.
constexpr Layout roomy{.poison = smallPoison};

Finding misaligned(Lab& lab, std::span<const Probe> probes) {
  const auto passWith = [&](unsigned shift) {
    return std::ranges::all_of(probes, [&](const Probe& probe) {
      return lab.passes(probe.subject, {.shift = shift, .poison = probe.layout.poison}) &&
             lab.passes(probe.subject, {.shift = shift, .poison = probe.layout.poison + 1});
    });
  };
  if (!passWith(0) || (passWith(1) && passWith(2))) return std::nullopt;
  return Cause{"alignment",
               "it passes when its tensors start at round addresses, but a pointer is "
               "aligned only to its element (declare `alignment` if it needs more)"};
}

/// For a case that crashes against a fence and comes back without one.
Finding strayAccess(Lab& lab, const Case& subject, Layout one) {
  if (lab.run(subject, roomy).outcome.kind != Kind::returned) return std::nullopt;
  for (std::size_t i = 0; one.fence != Fence::none && i < lab.op.operands.size(); ++i) {
    one.onlyFenced = i;
    if (lab.run(subject, one).outcome.kind != Kind::crashed) continue;
    const Operand& operand = lab.op.operands[i];
    const char* side = one.fence == Fence::after ? "past the end" : "before the start";
    return Cause{
        "stray-read",
        fmt::format("it reads {} of {}{}", side, operand.name,
                    operand.isWritten() ? ", and perhaps writes the same bytes back" : "")};
  }
  return std::nullopt;
}

/// How many judged outputs still hold the bytes that they held before the call, whatever those
/// were.
std::size_t countUnwritten(Lab& lab, const Probe& probe) {
  const Trial first = lab.run(probe.subject, {.poison = hugePoison}),
              second = lab.run(probe.subject, roomy);
  if (first.outcome.after.empty() || second.outcome.after.empty()) return 0;
  std::size_t count = 0;
  auto expected = probe.expectation.begin();
  for (std::size_t i = 0; i < lab.op.operands.size(); ++i) {
    if (!lab.op.operands[i].isWritten()) continue;
    const auto& elements = (expected++)->elements;
    const std::size_t width = bytesOf(probe.subject.operands[i].type());
    const auto holds = [&](const Trial& trial, unsigned poison, std::size_t at) {
      return std::size_t(std::ranges::count(
                 trial.outcome.after[i].bytes().subspan(at * width, width), poisonByte(poison))) ==
             width;
    };
    for (std::size_t at = 0; at < probe.subject.operands[i].size(); ++at) {
      count += (elements.empty() || elements[at].judged()) && holds(first, hugePoison, at) &&
               holds(second, smallPoison, at);
    }
  }
  return count;
}

/// The probe with every pure output set to `value` before the call.
Trial runOnOutputs(Lab& lab, const Probe& probe, double value, unsigned poison) {
  Case subject = probe.subject;
  for (std::size_t i = 0; i < subject.operands.size(); ++i) {
    if (!lab.op.operands[i].isRead()) editEach(subject.operands[i], [=](double) { return value; });
  }
  Layout layout = probe.layout;
  layout.poison = poison;
  layout.keepOutputs = true;
  return lab.run(subject, layout);
}

bool differ(const Probe& probe, const Trial& first, const Trial& second) {
  return !first.outcome.after.empty() && !second.outcome.after.empty() &&
         !sameBits(probe.subject, probe.expectation, first.outcome.after, second.outcome.after);
}

}  // namespace

Finding explainMisbehaviour(Lab& lab) {
  const Probe& probe = lab.smallest();
  const Fault& fault = *probe.trial.measurement.fault;
  if (probe.trial.outcome.kind == Kind::changedInput) {
    return Cause{
        "changes-input",
        "it uses an input as scratch or as its output (declare `in_place` if that is meant)"};
  }
  if (fault.what.find("workgroups") != std::string::npos) {
    return Cause{"workgroup-limit",
                 "one axis of the dispatch grows with the shape, and Vulkan promises only 65,535 "
                 "workgroups"};
  }
  if (Finding cause = misaligned(lab, {&probe, 1})) return cause;
  Outcome unfenced = lab.run(probe.subject, roomy).outcome;
  if (probe.trial.outcome.kind == Kind::wroteOutside) unfenced = probe.trial.outcome;
  if (unfenced.kind == Kind::wroteOutside) {
    return Cause{"stray-write", fmt::format("a store with no bounds check: {} is {}",
                                            unfenced.fault->where, unfenced.fault->what)};
  }
  if (Finding cause = strayAccess(lab, probe.subject, probe.layout)) return cause;
  if (Finding cause = explainSizeLimit(lab)) return cause;
  // This access is too far out for any layout, but another case's may be near.
  for (const PlannedCase& other :
       std::span(lab.history.failed).first(std::min<std::size_t>(lab.history.failed.size(), 12))) {
    if (Finding cause = strayAccess(lab, lab.remake(other.recipe), other.layout)) return cause;
  }
  return std::nullopt;
}

Finding explainSurroundings(Lab& lab) {
  const Probe& probe = lab.smallest();
  if (std::ranges::all_of(lab.failing,
                          [&](const Probe& p) { return countUnwritten(lab, p) != 0; })) {
    if (Finding limit = explainSizeLimit(lab)) return limit;
    const std::size_t count = countUnwritten(lab, probe);
    return Cause{"unwritten-output", fmt::format("{} of the outputs of this case {} never written",
                                                 count, count == 1 ? "is" : "are")};
  }
  if (Finding cause = misaligned(lab, lab.failing)) return cause;
  const auto passesOnZeros = [&](const Probe& other) {
    const Trial trial = runOnOutputs(lab, other, 0, other.layout.poison);
    return trial.passed();
  };
  if (std::ranges::all_of(lab.failing, passesOnZeros)) {
    if (runOnOutputs(lab, probe, 1, probe.layout.poison).failed()) {
      return Cause{"reads-output", "it adds to its output, where it should overwrite it"};
    }
    return Cause{"reads-output",
                 "it reads its output before writing it, as in 0·y, so what was there leaks in"};
  }
  const Trial amongSmall = runOnOutputs(lab, probe, 0, smallPoison);
  if (differ(probe, amongSmall, runOnOutputs(lab, probe, 0, nanPoison)) ||
      differ(probe, amongSmall, runOnOutputs(lab, probe, 0, hugePoison))) {
    return Cause{"stray-read", "the result depends on memory outside the tensors"};
  }
  return std::nullopt;
}

}  // namespace ulpine
