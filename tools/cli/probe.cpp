#include "conformance/judge/probe/probe.h"

#include "conformance/data/files/files.h"
#include "conformance/judge/check/targets.h"
#include "tools/cli/judging.h"

namespace ulpine::cli::probe_command {
namespace {

struct Arguments {
  std::string target;
  JudgingFlags judging;
};

ExitCode run(const Arguments& arguments) {
  const JudgingFlags& flags = arguments.judging;
  const Target target = Target::parse(arguments.target);
  WorkerOptions worker = flags.worker;
  worker.stash = std::make_shared<MemoryFile>();
  const auto dut = openTarget(target, worker);
  const probe::Findings findings = probe::examine(*dut, target, worker);
  std::cout << toText(findings) << std::flush;
  if (!flags.jsonFile.empty()) writeFile(flags.jsonFile, toJson(findings));
  return findings.empty() || findings.interrupted ? ExitCode::notRun : ExitCode::pass;
}

const Command command("probe", "Measure what a device's arithmetic really does",
                      [](CLI::App& app) -> Action {
                        const auto arguments = std::make_shared<Arguments>();
                        app.add_option("target", arguments->target,
                                       "As for check; a backend alone means its best device")
                            ->required();
                        arguments->judging.declareSettings(app);
                        app.remove_option(app.get_option("--profile"));
                        declareOutput(app, "--json", Output::Kind::findings,
                                      arguments->judging.jsonFile,
                                      "Write the findings to this file");
                        return [=] { return run(*arguments); };
                      });

}  // namespace
}  // namespace ulpine::cli::probe_command
