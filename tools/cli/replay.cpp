#include <fmt/format.h>

#include "conformance/data/errors.h"
#include "conformance/data/files/files.h"
#include "conformance/judge/check/failure.h"
#include "conformance/judge/check/simulation.h"
#include "conformance/judge/check/targets.h"
#include "tools/cli/judging.h"

namespace ulpine::cli::replay_command {
namespace {

struct Arguments {
  std::string file, target;
  JudgingFlags judging;
};

ExitCode run(const Arguments& arguments, CheckOptions options) {
  const Replay replay = loadReplay(arguments.file);
  const bool runsItself =
      arguments.target.empty() && isSameFile(Target::parse(replay.target).backend, arguments.file);
  if (runsItself || (arguments.target.empty() && !mayReplayUnasked(replay.target))) {
    throw InputError(
        fmt::format("{} names the target {:?}, which is neither built in nor a kernel under the "
                    "current folder. A replay "
                    "runs its target's code, so if you trust that one, name it after the file",
                    arguments.file, replay.target));
  }
  // The saved profile belongs to the saved target. Another target brings its own.
  const bool sameTarget = arguments.target.empty() || arguments.target == replay.target;
  if (sameTarget) options.profile = replay.profile + ',' + options.profile;
  WorkerOptions worker = arguments.judging.worker;
  for (const ReplayStep& step : replay.steps) inform(worker, *step.testCase.op);
  Report report{.effort = "replay", .suite = "replay"};
  for (const auto& dut :
       openTargets({sameTarget ? replay.target : arguments.target}, worker, report.omissions)) {
    // A driver alone would pass what only the simulator can see.
    const bool simulated =
        SimulatorChoice::parse(Target::parse(replay.target).selector).has_value();
    DeviceUnderTest& chosen =
        simulated && dut->withSimulator ? dut->sibling(SimulatorChoice().selector()) : *dut;
    report.results.push_back(chosen.isSimulator() ? replayOnSimulator(replay, chosen, options)
                                                  : runReplay(replay, chosen, options));
  }
  return arguments.judging.deliver(report);
}

const Command command("replay", "Run one saved failure again", [](CLI::App& app) -> Action {
  const auto arguments = std::make_shared<Arguments>();
  app.add_option("file", arguments->file, "A replay file")->required();
  app.add_option("target", arguments->target,
                 "By default, the one that failed, if it is built in or under the current folder");
  arguments->judging.declare(app);
  arguments->judging.declareOracle(app);
  return [=] { return withSettings(arguments->judging, std::bind_front(run, *arguments)); };
});

}  // namespace
}  // namespace ulpine::cli::replay_command
