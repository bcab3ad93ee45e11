#include "conformance/model/check.h"
#include "conformance/data/heap.h"
#include "conformance/judge/check/targets.h"
#include "conformance/model/checkpoint/checkpoint.h"
#include "tools/cli/judging.h"
#include "tools/cli/origin.h"

namespace ulpine::cli::check_command {
namespace {

struct Arguments {
  std::vector<std::string> targets;
  std::string failures = "ulpine-failures";
  bool strict = false, failFast = false;
  CaseFlags cases;
  JudgingFlags judging;
};

ExitCode check(const Arguments& arguments, CheckOptions options) {
  keepFreedMemory();
  const CaseFlags& cases = arguments.cases;
  options.seed = cases.seedValue();
  options.effort = cases.effort();
  options.strict = arguments.strict;
  options.failFast = arguments.failFast;
  options.recordCases = arguments.judging.wantsCases();
  options.failures = arguments.failures;
  Report report{options.seed, cases.effortName()};
  const auto duts =
      openTargets(arguments.targets, cases.informing(arguments.judging.worker), report.omissions);
  const Selection selection = cases.selection(duts);
  report.shard = selection.shard;
  report.origin = originOf("check", duts, cases, arguments.judging);
  if (cases.shard) report.origin["--fail-fast"] = options.failFast ? "given" : "not given";
  if (cases.model) {
    report.suite = "the activations of " + *cases.model + " on: " + cases.prompt;
    const Checkpoint checkpoint = loadCheckpoint(*cases.model, cases.prompt, cases.revision);
    report.revision = checkpoint.revision;
    checkModel(duts, *cases.model, checkpoint.model, checkpoint.prompt, selection, options, report);
  } else {
    report.suite = "generated-" + std::to_string(generatorsVersion) + ' ' + report.effort +
                   (options.strict ? " strict" : "");
    checkGenerated(duts, selection, options, report);
    if (selection.shard.index == selection.shard.count)
      checkSeededModel(duts, selection, options, report);
  }
  return arguments.judging.deliver(report);
}

Action declare(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  app.add_option("targets", arguments->targets,
                 "cpu, cpu:avx2, vulkan, vulkan:N, opencl, a manifest (.toml) or a file (.c, .cpp, "
                 ".so); by default, cpu and vulkan");
  arguments->cases.declare(app);
  arguments->cases.declareModel(app);
  arguments->cases.declareShard(app);
  app.get_option("--shard")->excludes("--model");
  app.add_flag("--strict", arguments->strict,
               "Fail on NaN, infinities, subnormals and signed zeros too");
  app.add_flag("--fail-fast", arguments->failFast,
               "Leave an op at its first failure; the cause is less sure");
  declareFailures(app, arguments->failures);
  arguments->judging.declare(app);
  arguments->judging.declareOracle(app);
  return [=] { return withSettings(arguments->judging, std::bind_front(check, *arguments)); };
}

const Command command("check", "Judge kernels", declare);

}  // namespace
}  // namespace ulpine::cli::check_command
