#include "tools/cli/judging.h"

#include <fmt/core.h>
#include <unistd.h>

#include "conformance/errors.h"
#include "conformance/files/files.h"
#include "conformance/report/html.h"
#include "conformance/report/json.h"
#include "conformance/report/junit.h"
#include "conformance/report/terminal.h"
#include "reference/threads/threads.h"

namespace ulpine::cli {

void JudgingFlags::declareSettings(CLI::App& app) {
  app.add_option("--profile", profile,
                 "The arithmetic admitted to: ieee, vulkan, or changes such as multiplicands=tf32");
  app.add_option("--timeout", worker.timeout, "Seconds that one call may take")
      ->check(CLI::PositiveNumber);
  app.add_option("--memory", worker.memory,
                 "Gigabytes that a kernel may take; by default, half of the machine's")
      ->check(CLI::PositiveNumber);
  app.add_option("--threads", worker.threads, "The most threads to use; 0 for all")
      ->check(CLI::Range(0, 4096));
}

void JudgingFlags::declareOracle(CLI::App& app) {
  app.add_option_function<std::string>(
      "--oracle", [this](const std::string& name) { oracle = oracleNamed(name); },
      "binary64, with MPFR for close calls; or mpfr for every element, which is far slower");
}

void JudgingFlags::declareReports(CLI::App& app) {
  app.add_option("--json", jsonFile, "Write the report to this file");
  app.add_option("--junit", junitFile, "Write it as JUnit XML");
  app.add_option("--html", htmlFile, "Write it as a page, with plots");
}

void JudgingFlags::validate() const {
  Profile().with(profile);
  if (std::isnan(worker.timeout)) throw InputError("--timeout is NaN");
  if (std::isnan(worker.memory)) throw InputError("--memory is NaN");
  for (const std::string& file : {jsonFile, junitFile, htmlFile}) {
    if (!file.empty() && !std::filesystem::is_other(file)) const AtomicFile trial(file);
  }
}

ExitCode JudgingFlags::deliver(const Report& report) const {
  std::cout << toText(report) << std::flush;
  if (!jsonFile.empty()) writeFile(jsonFile, toJson(report));
  if (!junitFile.empty()) writeFile(junitFile, toJunit(report));
  if (!htmlFile.empty()) writeFile(htmlFile, toHtml(report));
  const Verdict verdict = report.verdict();
  return verdict == Verdict::pass   ? ExitCode::pass
         : verdict == Verdict::fail ? ExitCode::kernelWrong
                                    : ExitCode::notRun;
}

Progress::~Progress() {
  if (drawn_) fmt::print(stderr, "\r\033[K");
}

void Progress::show(const std::string& what, double done) {
  using namespace std::chrono_literals;
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_ < (terminal ? 100ms : 5s)) return;
  last_ = now;
  drawn_ = terminal;
  fmt::print(stderr, "{}{:3.0f}%  {}{}", terminal ? "\r\033[K" : "", 100 * done, what,
             terminal ? "" : "\n");
}

ExitCode withSettings(const JudgingFlags& flags,
                      const std::function<ExitCode(const CheckOptions&)>& body) {
  flags.validate();
  const reference::ThreadLimit limit(flags.worker.threads);
  Progress progress;
  return body(
      {.profile = flags.profile,
       .oracle = flags.oracle,
       .progress = [&](const std::string& what, double done) { progress.show(what, done); }});
}

}  // namespace ulpine::cli
