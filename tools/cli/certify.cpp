#include "conformance/data/errors.h"
#include "conformance/data/files/files.h"
#include "conformance/data/files/sha256.h"
#include "conformance/judge/check/targets.h"
#include "conformance/judge/probe/probe.h"
#include "conformance/report/json.h"
#include "golden/certificates/parts.h"
#include "golden/suites/run.h"
#include "tools/cli/evidence.h"
#include "tools/cli/origin.h"

namespace ulpine::cli::certify_command {
namespace {

namespace fs = std::filesystem;

struct Arguments {
  std::string folder, answers, target, suite;
  std::vector<std::string> binaries;
  CaseFlags cases;
  JudgingFlags judging;
};

ExitCode certify(const Arguments& arguments, const CheckOptions& options) {
  if (arguments.target.empty() == arguments.answers.empty())
    throw InputError("name a target, or a folder of --answers");
  if (!arguments.answers.empty() && !fs::is_directory(arguments.answers))
    throw InputError("there is no folder " + arguments.answers);
  const fs::path folder = arguments.folder;
  const auto dut = arguments.target.empty()
                       ? nullptr
                       : openTarget(Target::parse(arguments.target), arguments.judging.worker);
  Hashes binaries = binariesOf(arguments.target, arguments.judging.worker);
  for (const std::string& file : arguments.binaries) binaries[file] = sha256OfFile(file);
  auto origin = originOf("certify", std::span(&dut, 1), arguments.cases, arguments.judging);
  const std::string name = !arguments.suite.empty() ? arguments.suite
                           : dut                    ? suiteFor(dut->harness.device())
                                                    : suiteNames().back();
  const Suite suite = writeSuite(folder / "suite", contentsOf(arguments.cases, name), false);
  fs::create_directories(folder / "answers");
  if (dut) {
    answerSuite(folder / "suite", suite, *dut, folder / "answers", options);
  } else {
    for (const SuiteCase& entry : suite.cases) {
      if (fs::exists(answerPath(arguments.answers, entry)))
        copyAnswer(entry, arguments.answers, folder / "answers");
    }
  }
  if (dut && arguments.cases.selection().shard.index == 1) {
    writeFile(folder / probeFileName, toJson(probe::examine(*dut, Target::parse(arguments.target),
                                                            arguments.judging.worker)));
  }
  if (arguments.cases.shard) {
    Report part = judgeAnswers(folder / "suite", suite, folder / "answers", options);
    part.suite = suite.name;
    part.shard = arguments.cases.selection().shard;
    part.origin = std::move(origin);
    part.origin["effort"] = arguments.cases.effortName();
    part.origin["--suite"] = name;
    for (const auto& [file, hash] : binaries) part.origin[hashPrefix + file] = hash;
    writeFile(folder / partReportName, toJson(part));
    return arguments.judging.deliver(part);
  }
  return deliver(arguments.judging, issueCertificate(folder, binaries, options));
}

Action declare(CLI::App& app) {
  const auto arguments = std::make_shared<Arguments>();
  app.add_option("target", arguments->target,
                 "As for check; a backend alone means its best device");
  declareOutput(app, "--out", Output::Kind::newFolder, arguments->folder,
                "An empty folder for the certificate")
      ->required();
  app.add_option("--suite", arguments->suite,
                 "full-1, or gpt2-1 for the GPT-2 ops in f32; by default, the least that holds "
                 "all of the target's kernels")
      ->type_name("NAME");
  app.add_option("--answers", arguments->answers,
                 "In place of a target: answers to the suite from elsewhere")
      ->type_name("DIR");
  app.add_option("--binary", arguments->binaries, "A further file whose hash to record")
      ->type_name("FILE")
      ->allow_extra_args(false);
  arguments->cases.declare(app);
  arguments->cases.declareShard(app);
  app.get_option("--shard")->excludes("--answers");
  arguments->judging.declare(app);
  return [=] { return withSettings(arguments->judging, std::bind_front(certify, *arguments)); };
}

const Command command("certify", "Run a complete suite, and keep the evidence", declare);

}  // namespace
}  // namespace ulpine::cli::certify_command
