// ulpine bench: speed beside other libraries and the machine's limits.
#include "tools/bench/bench.h"

#include <iostream>

#include "conformance/data/files/files.h"
#include "tools/cli/command.h"
#include "tools/cli/outputs.h"
#include "tools/cli/values.h"

namespace ulpine::cli::bench_command {
namespace {

struct Arguments {
  bench::Options options;
  std::string jsonFile;
};

ExitCode run(const Arguments& arguments) {
  const bench::Report report = bench::measure(arguments.options);
  std::cout << toText(report) << std::flush;
  if (!arguments.jsonFile.empty()) writeFile(arguments.jsonFile, toJson(report));
  return report.absences.empty() ? ExitCode::pass : ExitCode::notRun;
}

Action declare(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  bench::Options& options = arguments->options;
  app.add_option("races", options.races,
                 "Races, or their first words; all if none is named: " +
                     CLI::detail::join(bench::raceNames(), ", "));
  app.add_option("--without", options.without, "A peer to leave out; may be repeated")
      ->type_name("PEER")
      ->allow_extra_args(false)
      ->delimiter(',');
  app.add_flag_callback(
      "--no-scaling", [=] { arguments->options.scaling = false; },
      "Leave out the runs at ten times the size");
  declareThreads(app, options.threads);
  app.option_defaults()->always_capture_default();
  app.add_option("--rounds", options.rounds, "How many turns each side takes")
      ->transform(wholeNumber(1, 100));
  app.add_option("--openblas", options.openBlas, "OpenBLAS's shared library")->type_name("FILE");
  app.add_option("--onednn", options.oneDnn, "oneDNN's shared library")->type_name("FILE");
  app.add_option("--ggml", options.ggml, "The shared library of ggml's Vulkan backend")
      ->type_name("FILE");
  declareOutput(app, "--json", Output::Kind::benchmark, arguments->jsonFile,
                "Write the figures to this file too");
  return [=] { return run(*arguments); };
}

const Command command("bench", "Measure speed beside other libraries and the machine's limits",
                      declare);

}  // namespace
}  // namespace ulpine::cli::bench_command
