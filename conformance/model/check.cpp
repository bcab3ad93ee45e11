#include "conformance/model/check.h"

#include <fmt/format.h>
#include <algorithm>

#include "conformance/cases/random.h"
#include "conformance/data/errors.h"
#include "conformance/data/heap.h"
#include "conformance/model/audit/audit.h"
#include "conformance/model/audit/end_to_end.h"
#include "conformance/ops/catalogue.h"

namespace ulpine {
namespace {

std::size_t decodeSteps(Effort effort) {
  return effort == Effort::quick ? 2 : effort == Effort::thorough ? 16 : 4;
}

bool selects(const auto& chosen, const auto& item) {
  return chosen.empty() || std::ranges::count(chosen, item) != 0;
}

/// One profile for the whole run: the loosest of each setting among its ops.
Profile loosestProfile(const std::vector<Result>& results) {
  Profile loosest;
  for (const Result& result : results)
    loosest = looser(loosest, Profile().with(result.device.profile));
  return loosest;
}

Result newLogitsResult(DeviceUnderTest& dut) {
  return {.backend = dut.label,
          .device = dut.harness.device().info(),
          .op = "logits",
          .bound = fmt::format("{}× the RMS error of the reference in f32", mostYardsticks)};
}

// The text runs twice. Judging an op makes the device wait, which would hide a missing barrier,
// so the logits come from a second run, in which it is left alone.
std::vector<Result> checkDevice(DeviceUnderTest& dut, const std::vector<const Op*>& ops,
                                Baseline& baseline, const CheckOptions& options) {
  Audit audit(dut, ops, options);
  const Profile profile = loosestProfile(audit.results());
  Result logits = newLogitsResult(dut);
  logits.device.profile = profile.name();
  Result sampling = logits;
  sampling.op = "sampling";
  sampling.bound = "the oracle's draw, within the logits' error";

  const auto abandon = [&](const std::string& reason) {
    dut.harness.restart();
    if (!logits.failure) logits.skip(reason);
    sampling.skip(reason);
  };
  try {
    Runner runner(dut.harness.device(), baseline.model(), baseline.length());
    audit.judgeText(runner, baseline);
    if (options.progress) options.progress("the logits", 1);
    runner.restart([&](const Launch& launch) { audit.enqueue(runner, launch); });
    const Transcript run = runText(runner, baseline);
    judgeLogits(run, baseline, profile, audit.firstFault(), logits);
    judgeDraws(run, baseline, profile, sampling);
  } catch (const KernelFault& crash) {
    if (audit.firstFault().empty())
      logits.addCrash(crash.what(), "a point that no single op explains");
    abandon("the device failed");
  } catch (const Unavailable& reason) {
    abandon(reason.what());
  }

  audit.testClaims();
  std::vector<Result> results = std::move(audit).finish();
  for (Result& result : results) {
    if (result.cases + result.skippedCases == 0) result.skip("the run stopped before this op");
  }
  results.push_back(std::move(logits));
  // Draws that the oracle made say nothing about the device.
  if (std::ranges::count(ops, &opNamed("sample_top_k")) != 0)
    results.push_back(std::move(sampling));
  return results;
}

/// The selected ops of the model that `dut` has.
std::vector<const Op*> opsToJudge(DeviceUnderTest& dut, const std::string& name,
                                  const Selection& selection, std::vector<Omission>& omissions) {
  std::vector<const Op*> ops;
  std::vector<std::string> lacking;
  for (const char* op : Gpt2Calls::ops) {
    if (!selects(selection.ops, &opNamed(op))) continue;
    if (dut.harness.device().supports({op}).supported) {
      ops.push_back(&opNamed(op));
    } else {
      lacking.emplace_back(op);
    }
  }
  if (!lacking.empty()) {
    omissions.push_back({fmt::format("{} of {} on {}", fmt::join(lacking, ", "), name, dut.label),
                         ops.empty() ? "no f32 kernel" : "no f32 kernel, so the oracle stood in",
                         ops.empty() || !selection.ops.empty()});
  }
  return ops;
}

void checkEach(const std::vector<DeviceUnderTest*>& duts, const std::string& name,
               const Model& model, const std::vector<Token>& prompt, const Selection& selection,
               const CheckOptions& options, Report& report) {
  keepFreedMemory();
  std::optional<Baseline> baseline;
  for (std::size_t i = 0; i < duts.size(); ++i) {
    DeviceUnderTest& dut = *duts[i];
    const auto ops = opsToJudge(dut, name, selection, report.omissions);
    if (ops.empty()) continue;
    CheckOptions own = options;
    if (options.progress) {
      own.progress = [&](const std::string& what, double done) {
        options.progress(fmt::format("{} on {}: {}", name, dut.label, what),
                         (double(i) + done) / double(duts.size()));
      };
    }
    if (!baseline) {
      if (options.progress) options.progress(name + " on the oracle", 0);
      baseline.emplace(model, prompt, decodeSteps(options.effort), options.seed);
    }
    for (Result& result : checkDevice(dut, ops, *baseline, own)) {
      result.model = name;
      report.results.push_back(std::move(result));
    }
    dut.harness.restart();  // Or its worker would hold the weights while the next has them too.
  }
}

bool runsAnyModel(DeviceUnderTest& dut) {
  return std::ranges::all_of(Gpt2Calls::ops, [&](const char* op) {
    const Support support = dut.harness.device().supports({op});
    return support.supported && support.restrictions.empty();
  });
}

}  // namespace

void checkModel(DevicesUnderTest duts, const std::string& name, const Model& model,
                const std::vector<Token>& prompt, const Selection& selection,
                const CheckOptions& options, Report& report) {
  for (const Type type : selection.types) {
    if (type == Type::f32) continue;
    report.omissions.push_back({std::string(nameOf(type)), "a model runs in f32", true});
  }
  for (const Op* op : selection.ops) {
    if (std::ranges::count(Gpt2Calls::ops, op->name) != 0) continue;
    report.omissions.push_back({op->name, "the model does not use it", true});
  }
  if (!selects(selection.types, Type::f32)) return;
  std::vector<DeviceUnderTest*> all;
  for (const auto& dut : duts) {
    if (!dut->isSimulator()) {
      all.push_back(dut.get());
    } else {
      report.omissions.push_back({dut->label, "a simulator is too slow for a model", true});
    }
  }
  checkEach(all, name, model, prompt, selection, options, report);
}

void checkSeededModel(DevicesUnderTest duts, const Selection& selection,
                      const CheckOptions& options, Report& report) {
  if (!selection.ops.empty() || !selects(selection.types, Type::f32)) return;
  const std::string name = "seeded GPT-2";
  std::vector<DeviceUnderTest*> able;
  for (const auto& dut : duts) {
    try {
      if (!dut->isSimulator() && runsAnyModel(*dut)) able.push_back(dut.get());
    } catch (const KernelFault& crash) {
      dut->harness.restart();
      Result& logits = report.results.emplace_back(newLogitsResult(*dut));
      logits.model = name;
      logits.addCrash(crash.what(), "none: it was only asked whether it supports the model's ops");
    }
  }
  Random random(options.seed, "model");
  const Model model = seededModel(random.word());
  std::vector<Token> prompt(37);  // Past one tile of 32 rows.
  for (Token& token : prompt) token = random.below(model.sizes.vocabulary);
  checkEach(able, name, model, prompt, selection, options, report);
}

}  // namespace ulpine
