#include "conformance/judge/sweep/sweep.h"

#include "conformance/judge/check/targets.h"
#include "conformance/judge/sweep/record.h"
#include "tools/cli/judging.h"
#include "tools/cli/origin.h"

namespace ulpine::cli::sweep_command {
namespace {

struct Arguments {
  std::string target, failures = "ulpine-failures";
  std::uint32_t stride = 1;
  bool strict = false;
  CaseFlags cases;
  JudgingFlags judging;
};

/// Odd, so that the last bits vary.
constexpr std::uint32_t quickStride = 1021;

ExitCode sweep(const Arguments& arguments, CheckOptions options) {
  options.strict = arguments.strict;
  options.failures = arguments.failures;
  const auto dut = openTarget(Target::parse(arguments.target),
                              arguments.cases.informing(arguments.judging.worker));
  const Selection selection = arguments.cases.selection(std::span(&dut, 1));
  const std::uint32_t stride = arguments.cases.quick ? quickStride : arguments.stride;
  Report report{.effort = "sweep",
                .suite = (stride == 1 ? "every input" : "stride " + std::to_string(stride)) +
                         (options.strict ? " strict" : ""),
                .shard = selection.shard};
  report.origin = originOf("sweep", std::span(&dut, 1), arguments.cases, arguments.judging);
  sweepKernels(*dut, selection, stride, options, report);
  return arguments.judging.deliver(report);
}

Action declare(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  app.add_option("target", arguments->target, "As for check; a backend alone means its best device")
      ->required();
  arguments->cases.declareKernels(app);
  arguments->cases.declareShard(app);
  CLI::Option* stride =
      app.add_option("--stride", arguments->stride, "Try one f32 input in this many")
          ->transform(wholeNumber(1, 1 << bandBitsOf(Type::f32)));
  app.add_flag("--quick", arguments->cases.quick, "A stride of " + std::to_string(quickStride))
      ->excludes(stride);
  app.add_flag("--strict", arguments->strict, "Fail on an unexpected special value too");
  declareFailures(app, arguments->failures);
  arguments->judging.declare(app);
  return [=] { return withSettings(arguments->judging, std::bind_front(sweep, *arguments)); };
}

const Command command("sweep", "Try every input of a one-argument op", declare);

}  // namespace
}  // namespace ulpine::cli::sweep_command
