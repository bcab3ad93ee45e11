#include "conformance/model/audit/audit.h"

#include <fmt/core.h>
#include <algorithm>
#include <cstring>

#include "conformance/data/errors.h"
#include "conformance/judge/check/failure.h"
#include "conformance/judge/check/repetition.h"
#include "conformance/judge/diagnosis/diagnose.h"
#include "conformance/model/audit/surroundings.h"
#include "conformance/ops/catalogue.h"

namespace ulpine {
namespace {

/// The call's inputs, as they now are on `device`.
Case fetchInputs(Device& device, const Runner& runner, const Launch& launch) {
  const Op& op = opNamed(launch.call.op);
  std::vector<Tensor> tensors;
  for (const Operand& operand : op.operands) {
    const Region& region = launch.operands[tensors.size()];
    if (const Tensor* weight = runner.weightAt(region)) {
      tensors.push_back(*weight);
      continue;
    }
    Tensor& tensor =
        tensors.emplace_back(operand.typeUnder(Type::f32), operand.shapeAt(launch.call.sizes));
    if (operand.isRead()) device.download(region, tensor.editBytes().data());
  }
  Case inputs(op, launch.call, std::move(tensors));
  inputs.family = "a model's activations";
  return inputs;
}

/// Puts the oracle's answers where the call's outputs go.
void standIn(Device& device, const Case& inputs, const Launch& launch) {
  const std::vector<Tensor> after = rightAnswers(inputs);
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (inputs.op->operands[i].isWritten())
      device.upload(launch.operands[i], after[i].bytes().data());
  }
}

}  // namespace

std::string describeStretch(Stretch stretch) {
  if (stretch.count == 1) return fmt::format("token {}", stretch.first);
  return fmt::format("tokens {} to {}", stretch.first, stretch.end() - 1);
}

Audit::Audit(DeviceUnderTest& dut, const std::vector<const Op*>& ops, const CheckOptions& options)
    : dut_(dut), device_(dut.harness.device()), options_(options) {
  for (const Op* op : ops) {
    results_.push_back(dut.newResult(*op, Type::f32, device_.supports({op->name}), options));
  }
}

void Audit::judgeText(Runner& runner, const Baseline& baseline) {
  Stretch now{};
  // Rows judged, of about 12 calls a block and 3 outside them for each token.
  const auto all = double(baseline.length() * (12 * baseline.model().sizes.layers + 3));
  double done = 0;
  runner.restart([&](const Launch& launch) {
    if (options_.progress) options_.progress(launch.place, std::min(done / all, 1.0));
    done += double(now.count);
    judgeCall(runner, launch, describeStretch(now));
  });
  runner.seed(baseline.seed());
  for (const Stretch stretch : baseline.appends()) {
    runner.append(baseline.tokens(now = stretch));
    if (stretch.count > 1) {  // Otherwise `sample` computes the only row.
      for (const Stretch chunk : stretch.chunks()) runner.logits((now = chunk).first, chunk.count);
    }
    now = {stretch.end() - 1, 1};
    runner.sample({});
  }
}

void Audit::enqueue(const Runner& runner, const Launch& launch) {
  if (resultFor(launch.call) && device_.supports(launch.call).supported) {
    return device_.run(launch.call, launch.operands);
  }
  standIn(device_, fetchInputs(device_, runner, launch), launch);
}

void Audit::testClaims() {
  for (auto& [result, inputs] : widest_) {
    if (result->failure || !testsClaims(inputs, *result)) continue;
    const Profile profile = Profile().with(result->device.profile);
    const Placement layout{.constant = true};
    Counterexample met{inputs, layout, tryCase(dut_.harness, inputs, layout, profile)};
    if (met.trial.passed()) repeat(dut_.harness, met, profile, *result);
    if (met.trial.failed()) {
      result->add(met.trial.measurement);
      const Replay replay{{{met.testCase, layout}}, raceRounds, dut_.label, profile.name()};
      result->failure =
          Failure{*met.trial.measurement.fault, describeCall(*met.testCase.op, met.testCase.call),
                  "", saveFailure(replay, options_)};
    } else if (const std::string why = untestedClaim(*result); !why.empty()) {
      result->notes.push_back(why);
    }
  }
}

std::vector<Result> Audit::finish() && {
  for (const auto& [result, reach] : reach_) reach.finish(*result);
  return std::move(results_);
}

Result* Audit::resultFor(const Call& call) {
  const auto found = std::ranges::find(results_, call.op, &Result::op);
  return found == results_.end() ? nullptr : &*found;
}

void Audit::judgeCall(const Runner& runner, const Launch& launch, const std::string& when) {
  const Case inputs = fetchInputs(device_, runner, launch);
  Result* result = resultFor(launch.call);
  if (!result) return standIn(device_, inputs, launch);
  const Support support = device_.supports(launch.call);
  if (!support.supported) {
    result->skip(support.reason);
    return standIn(device_, inputs, launch);
  }
  std::vector<Tensor> after;
  std::optional<Fault> misdeed;
  try {
    const Surroundings around(device_, runner, inputs, launch);
    after = runPoisoned(inputs, launch);
    // A weight is large, so it is looked at after its first call of each shape only.
    misdeed = around.mend(watched_.emplace(launch.place, launch.call.sizes).second);
  } catch (const KernelFault& crash) {
    record(*result, {.fault = Fault{Gate::behaviour, "the kernel", crash.what()}}, inputs, launch,
           when);
    throw;
  }
  const Profile profile = dut_.profileFor(support, options_);
  Measurement measurement = judge(inputs, after, profile, support.claim, options_.oracle);
  if (misdeed) measurement.fault = misdeed;
  record(*result, measurement, inputs, launch, when);
  const auto rows = [](const Case& one) { return one.call.sizes.front(); };
  Case& widest = widest_.try_emplace(result, inputs).first->second;
  if (rows(inputs) > rows(widest)) widest = inputs;
  // A NaN left in place would be blamed on every later op.
  if (measurement.fault) standIn(device_, inputs, launch);
}

/// Fills the outputs with NaN first, so that an earlier layer's values cannot pass for an answer.
std::vector<Tensor> Audit::runPoisoned(const Case& inputs, const Launch& launch) {
  std::vector<Tensor> after = inputs.operands;
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (inputs.op->operands[i].isRead()) continue;
    std::memset(after[i].editBytes().data(), 0xff, after[i].bytes().size());
    device_.upload(launch.operands[i], after[i].bytes().data());
  }
  device_.run(launch.call, launch.operands);
  device_.finish();
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (!inputs.op->operands[i].isWritten()) continue;
    device_.download(launch.operands[i], after[i].editBytes().data());
  }
  return after;
}

void Audit::record(Result& result, const Measurement& measurement, const Case& inputs,
                   const Launch& launch, const std::string& when) {
  result.add(measurement);
  reach_[&result].add(inputs, inputs.call.sizes, measurement);
  if (!measurement.fault || result.failure) return;
  std::string where =
      fmt::format("{}, {}: {}", launch.place, when, describeCall(*inputs.op, launch.call));
  if (firstFault_.empty()) {
    firstFault_ = fmt::format("{} at {}", result.op, launch.place);
    where += " (the model's first faulty op)";
  }
  const Replay replay{{{inputs, {.constant = true}}}, 1, dut_.label, result.device.profile};
  result.failure = Failure{*measurement.fault, where, "", saveFailure(replay, options_)};
}

}  // namespace ulpine
