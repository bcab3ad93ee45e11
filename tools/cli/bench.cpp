// ulpine bench: speed beside OpenBLAS.
#include "tools/bench/bench.h"

#include <iostream>

#include "conformance/files/files.h"
#include "tools/cli/command.h"

namespace ulpine::cli {
namespace {

struct Arguments {
  bench::Options options;
  std::string jsonFile;
};

ExitCode run(const Arguments& arguments) {
  const bench::Report report = bench::measure(arguments.options);
  std::cout << toText(report) << std::flush;
  if (!arguments.jsonFile.empty()) writeFile(arguments.jsonFile, toJson(report));
  return ExitCode::pass;
}

Action declare(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  bench::Options& options = arguments->options;
  app.option_defaults()->always_capture_default();
  app.add_option("--threads", options.threads, "The most threads on each side; 0 for all")
      ->check(CLI::Range(0, 4096));
  app.add_option("--rounds", options.rounds, "How many turns each side takes")
      ->check(CLI::Range(1, 1000));
  app.add_option("--openblas", options.openBlas, "The peer's shared library");
  app.add_option("--json", arguments->jsonFile, "Write the figures to this file too");
  return [=] { return run(*arguments); };
}

const Command command("bench", "Measure matrix products beside OpenBLAS and the CPU's peak",
                      declare);

}  // namespace
}  // namespace ulpine::cli
