#include "tools/cli/judging.h"

#include <fmt/core.h>
#include <unistd.h>
#include <chrono>

#include "conformance/data/files/files.h"
#include "conformance/data/files/text.h"
#include "conformance/report/html.h"
#include "conformance/report/json.h"
#include "conformance/report/junit.h"
#include "conformance/report/terminal.h"
#include "reference/threads/threads.h"

namespace ulpine::cli {

namespace {

bool onTerminal() {
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  return terminal;
}

/// Shows progress on standard error: one line that is redrawn on a terminal, and otherwise a new
/// line every few seconds.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clearProgress(); }

  void show(const std::string& what, double done) {
    using namespace std::chrono_literals;
    const auto now = std::chrono::steady_clock::now();
    if (now - last_ < (onTerminal() ? 100ms : 5s)) return;
    last_ = now;
    clearProgress();
    say(fmt::format("{:3.0f}%  {}{}", 100 * done, what, onTerminal() ? "" : "\n"));
  }

 private:
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

}  // namespace

void JudgingFlags::declareSettings(CLI::App& app) {
  app.add_option("--profile", profile,
                 "The arithmetic admitted to: ieee, vulkan, wgsl, opencl, or changes such as "
                 "multiplicands=tf32")
      ->type_name("PROFILE")
      ->each([](const std::string& changes) { Profile().with(changes); });
  declareTimeout(app, worker.timeout);
  app.add_option("--memory", worker.memory,
                 "What a kernel may take; by default, half of the machine's")
      ->check(realNumber(1e-3, 1e6, "GB"));
  declareThreads(app, worker.threads);
}

void JudgingFlags::declareOracle(CLI::App& app) {
  app.add_option_function<std::string>(
         "--oracle", [this](const std::string& name) { oracle = oracleNamed(name); },
         "binary64, with MPFR for close calls; or mpfr for every element, which is far slower")
      ->type_name("NAME");
}

void JudgingFlags::declareReports(CLI::App& app, Output::Kind json) {
  declareOutput(app, "--json", json, jsonFile, "Write the report to this file");
  declareOutput(app, "--junit", Output::Kind::junit, junitFile, "Write it as JUnit XML");
  declareOutput(app, "--html", Output::Kind::page, htmlFile, "Write it as a page, with plots");
}

ExitCode JudgingFlags::deliver(const Report& report) const {
  clearProgress();
  std::cout << toText(report) << std::flush;
  if (!jsonFile.empty()) writeFile(jsonFile, toJson(report));
  if (!junitFile.empty()) writeFile(junitFile, toJunit(report));
  if (!htmlFile.empty()) writeFile(htmlFile, toHtml(report));
  const Verdict verdict = report.verdict();
  return verdict == Verdict::pass   ? ExitCode::pass
         : verdict == Verdict::fail ? ExitCode::kernelWrong
                                    : ExitCode::notRun;
}

void clearProgress() {
  if (onTerminal()) say("\r\033[K");
}

ExitCode withSettings(const JudgingFlags& flags,
                      const std::function<ExitCode(const CheckOptions&)>& body) {
  const reference::ThreadLimit limit(flags.worker.threads);
  Progress progress;
  return body(
      {.profile = flags.profile,
       .oracle = flags.oracle,
       .progress = [&](const std::string& what, double done) { progress.show(what, done); }});
}

}  // namespace ulpine::cli
