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

/// A named suite if one is asked for, or if the target has just its kernels. Otherwise the kernels
/// that the flags name, or all that the target has.
Contents contentsToCertify(const Arguments& arguments,
                           const std::unique_ptr<DeviceUnderTest>& dut) {
  const CaseFlags& cases = arguments.cases;
  Contents contents;
  if (dut && arguments.suite.empty()) {
    Selection selection = cases.selection(std::span(&dut, 1));
    if (selection.types.empty() && isBuiltIn(*dut))
      selection.types.assign(storageTypes.begin(), storageTypes.end());
    std::vector<Omission> omissions;
    contents = {"", kernelsToJudge(*dut, selection, omissions), selection.shard, cases.seedValue(),
                cases.effort()};
    if (!omissions.empty())
      throw InputError(dut->label + " cannot be certified: " + omissions[0].why);
  } else {
    contents = contentsOf(cases, arguments.suite.empty() ? "full" : arguments.suite);
  }
  contents.name = declaredSuite;
  for (const std::string& name : suiteNames()) {
    if (namedSuite(name).kernels == contents.kernels) contents.name = name;
  }
  if (contents.seed != defaultSeed || contents.effort != Effort::normal)
    contents.name = Contents().name;
  return contents;
}

ExitCode certify(const Arguments& arguments, const CheckOptions& options) {
  if (arguments.target.empty() == arguments.answers.empty())
    throw InputError("name a target, or a folder of --answers");
  if (!arguments.answers.empty() && !fs::is_directory(arguments.answers))
    throw InputError("there is no folder " + arguments.answers);
  const fs::path folder = arguments.folder;
  const auto dut = arguments.target.empty()
                       ? nullptr
                       : openTarget(Target::parse(arguments.target),
                                    arguments.cases.informing(arguments.judging.worker));
  Hashes binaries = binariesOf(arguments.target, arguments.judging.worker);
  for (const std::string& file : arguments.binaries) binaries[file] = sha256OfFile(file);
  auto origin = originOf("certify", std::span(&dut, 1), arguments.cases, arguments.judging);
  const Contents contents = contentsToCertify(arguments, dut);
  const Suite suite = writeSuite(folder / "suite", contents, false);
  fs::create_directories(folder / "answers");
  if (dut) {
    answerSuite(folder / "suite", suite, *dut, folder / "answers", options);
  } else {
    for (const SuiteCase& entry : suite.cases) {
      if (fs::exists(answerPath(arguments.answers, entry)))
        copyAnswer(entry, arguments.answers, folder / "answers");
    }
  }
  if (dut && contents.shard.index == 1) {
    writeFile(folder / probeFileName, toJson(probe::examine(*dut, Target::parse(arguments.target),
                                                            arguments.judging.worker)));
  }
  if (arguments.cases.shard) {
    Report part = judgeAnswers(folder / "suite", suite, folder / "answers", options);
    part.suite = suite.name;
    part.shard = contents.shard;
    part.origin = std::move(origin);
    part.origin["effort"] = arguments.cases.effortName();
    part.origin["--suite"] = contents.name;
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
                 "full, or gpt2 for the GPT-2 ops in f32; by default, the target's own kernels")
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
