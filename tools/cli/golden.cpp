#include <fmt/core.h>
#include <fmt/ranges.h>

#include "conformance/data/errors.h"
#include "conformance/judge/check/targets.h"
#include "golden/suites/model_suite.h"
#include "golden/suites/run.h"
#include "tools/cli/evidence.h"

namespace ulpine::cli::golden_command {
namespace {

struct Arguments {
  std::string folder, answers, target, suite;
  std::optional<std::uint64_t> maxBytes;
  CaseFlags cases;
  JudgingFlags judging;
};

ExitCode write(const Arguments& arguments, const CheckOptions& options) {
  constexpr double defaultBytes = 256e6;
  Contents contents = contentsOf(arguments.cases, arguments.suite);
  if (arguments.maxBytes) {
    contents.name = Contents().name;
    contents.maxBytes = double(*arguments.maxBytes);
  }
  contents.profile = Profile().with(options.profile);
  if (!arguments.maxBytes && arguments.suite.empty()) contents.maxBytes = defaultBytes;
  const auto& model = arguments.cases.model;
  if (model && !arguments.suite.empty()) throw InputError("a model's suite has no name");
  const Suite suite =
      model
          ? writeModelSuite(
                arguments.folder,
                loadCheckpoint(*model, arguments.cases.prompt, arguments.cases.revision), contents)
          : writeSuite(arguments.folder, contents, true);
  clearProgress();
  fmt::print("Wrote {} cases to {}, seed {}.\n", suite.cases.size(), arguments.folder, suite.seed);
  if (!suite.leftOut.empty())
    fmt::print("{} calls did not fit in --max-bytes {:.0f}; suite.json lists them.\n",
               suite.leftOut.size(), contents.maxBytes);
  if (const auto absent = opsLeftOut(suite); !absent.empty()) {
    fmt::print(
        "It has no case of {}, so it can be judged no better than incomplete: raise "
        "--max-bytes, or choose ops with --op.\n",
        fmt::join(absent, " or "));
  }
  return ExitCode::pass;
}

ExitCode run(const Arguments& arguments, const CheckOptions& options) {
  const Suite suite = readSuite(arguments.folder);
  WorkerOptions worker = arguments.judging.worker;
  for (const SuiteCase& entry : suite.cases) inform(worker, *entry.op);
  const auto dut = openTarget(Target::parse(arguments.target), worker);
  const auto [faults, skipped] =
      answerSuite(arguments.folder, suite, *dut, arguments.answers, options);
  clearProgress();
  fmt::print(
      "Wrote {} answers to {}: {} crashed or misbehaved, {} were not run. `golden judge` judges "
      "the values.\n",
      suite.cases.size(), arguments.answers, faults, skipped);
  return faults != 0 ? ExitCode::kernelWrong : skipped != 0 ? ExitCode::notRun : ExitCode::pass;
}

ExitCode judge(const Arguments& arguments, const CheckOptions& options) {
  return arguments.judging.deliver(
      judgeAnswers(arguments.folder, readSuite(arguments.folder), arguments.answers, options));
}

Action declare(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  app.require_subcommand(1);
  CLI::App* writing = app.add_subcommand("write", "Write inputs and expected values");
  CLI::App* running = app.add_subcommand("run", "Write a target's answers");
  CLI::App* judging = app.add_subcommand("judge", "Judge a folder of answers");
  declareOutput(*writing, "suite-folder", Output::Kind::newFolder, arguments->folder,
                "An empty folder for the suite")
      ->required();
  for (CLI::App* step : {running, judging})
    step->add_option("suite-folder", arguments->folder, "The suite's folder")->required();
  for (CLI::App* step : {writing, running, judging}) arguments->judging.declareSettings(*step);
  arguments->cases.declare(*writing);
  arguments->cases.declareModel(*writing);
  writing->add_option("--suite", arguments->suite, "A named suite: gpt2 or full")
      ->type_name("NAME");
  writing
      ->add_option_function<std::uint64_t>(
          "--max-bytes", [=](std::uint64_t bytes) { arguments->maxBytes = bytes; },
          "The most to write, such as 10MB; by default 256MB")
      ->transform(CLI::AsSizeValue(true).description("SIZE"));
  running->add_option("target", arguments->target, "As for check")->required();
  declareOutput(*running, "--out", Output::Kind::newFolder, arguments->answers,
                "An empty folder for the answers")
      ->required();
  judging->add_option("answers", arguments->answers, "The answers' folder")->required();
  arguments->judging.declareReports(*judging);
  arguments->judging.declareOracle(*judging);
  return [=] {
    const auto step = writing->parsed() ? write : running->parsed() ? run : judge;
    return withSettings(arguments->judging, std::bind_front(step, *arguments));
  };
}

const Command command("golden", "Write a suite, answer it, or judge answers from anywhere",
                      declare);

}  // namespace
}  // namespace ulpine::cli::golden_command
