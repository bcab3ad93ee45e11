// The commands on stored evidence: `golden`, `certify`, `verify` and `diff`.
#include <fmt/core.h>

#include "conformance/adapters/engine.h"
#include "conformance/check/targets.h"
#include "conformance/errors.h"
#include "conformance/files/files.h"
#include "conformance/files/sha256.h"
#include "golden/certificates/certificate.h"
#include "golden/regression/diff.h"
#include "golden/suites/model_suite.h"
#include "reference/threads/threads.h"
#include "tools/cli/judging.h"

namespace ulpine::cli {
namespace {

namespace fs = std::filesystem;

struct Arguments {
  std::string folder, answers, target, suite;
  std::vector<std::string> binaries;
  std::optional<std::uint64_t> maxBytes;
  CaseFlags cases;
  JudgingFlags judging;
};

/// A named suite is complete only if no flag changes it.
Contents contentsOf(const Arguments& arguments, const std::string& suite) {
  const CaseFlags& flags = arguments.cases;
  const Contents named = suite.empty() ? Contents() : namedSuite(suite);
  Contents contents{named.name, flags.selection(), flags.seedValue(), flags.effort()};
  if (!flags.ops.empty() || !flags.types.empty() || contents.seed != named.seed ||
      contents.effort != named.effort || arguments.maxBytes) {
    contents.name = Contents().name;
  }
  if (flags.ops.empty()) contents.selection.ops = named.selection.ops;
  if (flags.types.empty()) contents.selection.types = named.selection.types;
  if (arguments.maxBytes) contents.maxBytes = double(*arguments.maxBytes);
  return contents;
}

ExitCode write(const Arguments& arguments, const CheckOptions& options) {
  constexpr double defaultBytes = 256e6;
  requireEmpty(arguments.folder);
  Contents contents = contentsOf(arguments, arguments.suite);
  contents.profile = Profile().with(options.profile);
  if (!arguments.maxBytes && arguments.suite.empty()) contents.maxBytes = defaultBytes;
  const auto& model = arguments.cases.model;
  if (model && (!arguments.suite.empty() ||
                std::ranges::any_of(contents.selection.types,
                                    [](Type type) { return type != Type::f32; }))) {
    throw InputError("a model's suite is in f32, and has no name");
  }
  const Suite suite =
      model ? writeModelSuite(arguments.folder, loadCheckpoint(*model, arguments.cases.prompt),
                              contents)
            : writeSuite(arguments.folder, contents, true);
  fmt::print("Wrote {} cases to {}, seed {}.\n", suite.cases.size(), arguments.folder, suite.seed);
  if (!suite.leftOut.empty())
    fmt::print("{} calls did not fit in --max-bytes {:.0f}; suite.json lists them.\n",
               suite.leftOut.size(), contents.maxBytes);
  return ExitCode::pass;
}

ExitCode run(const Arguments& arguments, const CheckOptions& options) {
  const Suite suite = readSuite(arguments.folder);
  const auto subject = openSubject(Target::parse(arguments.target), arguments.judging.worker);
  const auto [faults, skipped] =
      answerSuite(arguments.folder, suite, *subject, arguments.answers, options);
  fmt::print(
      "Wrote {} answers to {}: {} crashed or misbehaved, {} were not run. `golden judge` judges "
      "the values.\n",
      suite.cases.size(), arguments.answers, faults, skipped);
  return faults != 0 ? ExitCode::kernelWrong : skipped != 0 ? ExitCode::notRun : ExitCode::pass;
}

ExitCode judge(const Arguments& arguments, const CheckOptions& options) {
  return arguments.judging.deliver(judgeAnswers(arguments.folder, readSuite(arguments.folder),
                                                arguments.answers, ProfileFrom::suite, options));
}

/// This program, which holds the built-in kernels and shaders, and every file that the target
/// names.
Hashes binariesOf(const Arguments& arguments) {
  const fs::path program = fs::read_symlink(arguments.judging.worker.program),
                 target = Target::parse(arguments.target).backend;
  std::vector<fs::path> files(arguments.binaries.begin(), arguments.binaries.end());
  if (fs::is_regular_file(target)) files.push_back(target);
  if (extensionOf(target) == ".toml") {
    for (const KernelSpec& kernel : readManifest(target).kernels) {
      for (const Pass& pass : kernel.passes)
        files.insert(files.end(), pass.sources.begin(), pass.sources.end());
    }
  }
  Hashes hashes{{"ulpine", sha256OfFile(arguments.judging.worker.program)}};
  const std::string plugIn = "libulpine_" + target.string() + ".so";
  if (fs::is_regular_file(program.parent_path() / plugIn))
    hashes[plugIn] = sha256OfFile(program.parent_path() / plugIn);
  for (const fs::path& file : files) hashes[file.string()] = sha256OfFile(file);
  return hashes;
}

ExitCode deliver(const Arguments& arguments, Certification found) {
  if (found.verdict == Verdict::skipped)
    found.report.omissions.push_back({"a certificate", "see the last line", true});
  const ExitCode code = arguments.judging.deliver(found.report);
  fmt::print("{}\n", found.statement);
  return code;
}

ExitCode certify(const Arguments& arguments, const CheckOptions& options) {
  if (arguments.target.empty() == arguments.answers.empty())
    throw InputError("name a target, or a folder of --answers");
  if (!arguments.answers.empty() && !fs::is_directory(arguments.answers))
    throw InputError("there is no folder " + arguments.answers);
  const fs::path folder = arguments.folder;
  requireEmpty(folder);
  const auto subject = arguments.target.empty()
                           ? nullptr
                           : openSubject(Target::parse(arguments.target), arguments.judging.worker);
  const Hashes binaries = binariesOf(arguments);
  const std::string name = !arguments.suite.empty() ? arguments.suite
                           : subject                ? suiteFor(subject->rig.device())
                                                    : suiteNames().back();
  const Suite suite = writeSuite(folder / "suite", contentsOf(arguments, name), false);
  fs::create_directories(folder / "answers");
  if (subject) answerSuite(folder / "suite", suite, *subject, folder / "answers", options);
  for (const SuiteCase& entry : suite.cases) {
    const fs::path given = answerPath(arguments.answers, entry);
    if (!subject && fs::exists(given))
      writeFile(answerPath(folder / "answers", entry), readFile(given));
  }
  return deliver(arguments, issueCertificate(folder, binaries, options));
}

ExitCode verify(const Arguments& arguments, const CheckOptions& options) {
  if (!options.profile.empty()) throw InputError("a certificate is verified under its own profile");
  return deliver(arguments, verifyCertificate(arguments.folder, options));
}

Action action(const std::shared_ptr<Arguments>& arguments,
              ExitCode (*body)(const Arguments&, const CheckOptions&)) {
  return [=] {
    arguments->judging.validate();
    const reference::ThreadLimit limit(arguments->judging.worker.threads);
    Progress progress;
    return body(*arguments, {.profile = arguments->judging.profile,
                             .progress = [&](const std::string& what, double done) {
                               progress.show(what, done);
                             }});
  };
}

const Command goldenCommand(
    "golden", "Write a suite, answer it, or judge answers from anywhere",
    [](CLI::App& app) -> Action {
      const auto arguments = std::make_shared<Arguments>();
      app.require_subcommand(1);
      CLI::App* writing = app.add_subcommand("write", "Write inputs and expected values");
      CLI::App* running = app.add_subcommand("run", "Write a target's answers");
      CLI::App* judging = app.add_subcommand("judge", "Judge a folder of answers");
      for (CLI::App* step : {writing, running, judging}) {
        step->add_option("suite-folder", arguments->folder, "The suite's folder")->required();
        arguments->judging.declareSettings(*step);
      }
      arguments->cases.declare(*writing);
      arguments->cases.declareModel(*writing);
      writing->add_option("--suite", arguments->suite, "A named suite: gpt2-1 or full-1");
      writing
          ->add_option_function<std::uint64_t>(
              "--max-bytes", [=](std::uint64_t bytes) { arguments->maxBytes = bytes; },
              "The most to write, such as 10MB; by default 256MB")
          ->transform(CLI::AsSizeValue(true));
      running->add_option("target", arguments->target, "As for check")->required();
      running->add_option("--out", arguments->answers, "An empty folder for the answers")
          ->required();
      judging->add_option("answers", arguments->answers, "The answers' folder")->required();
      arguments->judging.declareReports(*judging);
      return [=] {
        return action(arguments, writing->parsed() ? write : running->parsed() ? run : judge)();
      };
    });

const Command certifyCommand(
    "certify", "Run a complete suite, and keep the evidence", [](CLI::App& app) -> Action {
      const auto arguments = std::make_shared<Arguments>();
      app.add_option("target", arguments->target,
                     "As for check; a backend alone means its best device");
      app.add_option("--out", arguments->folder, "An empty folder for the certificate")->required();
      app.add_option("--suite", arguments->suite,
                     "full-1, or gpt2-1 for the GPT-2 ops in f32; by default, the least that holds "
                     "all of the target's kernels");
      app.add_option("--answers", arguments->answers,
                     "In place of a target: answers to the suite from elsewhere");
      app.add_option("--binary", arguments->binaries, "A further file whose hash to record")
          ->allow_extra_args(false);
      arguments->cases.declare(app);
      arguments->judging.declare(app);
      return action(arguments, certify);
    });

const Command verifyCommand(
    "verify", "Judge a certificate's evidence again", [](CLI::App& app) -> Action {
      const auto arguments = std::make_shared<Arguments>();
      app.add_option("folder", arguments->folder, "The certificate's folder")->required();
      arguments->judging.declare(app);
      return action(arguments, verify);
    });

const Command diffCommand(
    "diff", "Find accuracy regressions between two reports", [](CLI::App& app) -> Action {
      const CLI::Option* before = app.add_option("old", "The baseline's report")->required();
      const CLI::Option* after = app.add_option("new", "The report to compare with it")->required();
      const CLI::Option* file =
          app.add_option("--markdown", "Write the comparison, which is Markdown, to this file too");
      return [=] {
        const Comparison comparison =
            compareReports(before->as<std::string>(), after->as<std::string>());
        fmt::print("{}", comparison.markdown);
        if (!file->empty()) writeFile(file->as<std::string>(), comparison.markdown);
        return comparison.regressed      ? ExitCode::kernelWrong
               : comparison.newlySkipped ? ExitCode::notRun
                                         : ExitCode::pass;
      };
    });

}  // namespace
}  // namespace ulpine::cli
