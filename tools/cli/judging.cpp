#include "tools/cli/judging.h"

#include <fmt/core.h>
#include <unistd.h>

#include "conformance/errors.h"
#include "conformance/files/files.h"
#include "conformance/report/json.h"
#include "conformance/report/terminal.h"

namespace ulpine::cli {

void JudgingFlags::declare(CLI::App& app) {
  app.add_option("--profile", profile,
                 "The arithmetic admitted to: ieee, vulkan, or changes such as multiplicands=tf32");
  app.add_option("--timeout", worker.timeout, "Seconds that one call may take")
      ->check(CLI::PositiveNumber);
  app.add_option("--threads", worker.threads, "The most threads to use; 0 for all")
      ->check(CLI::Range(0, 4096));
  app.add_option("--json", jsonFile, "Write the report to this file");
}

void JudgingFlags::validate() const {
  Profile().with(profile);
  if (std::isnan(worker.timeout)) throw InputError("--timeout is NaN");
  if (!jsonFile.empty() && !std::filesystem::is_other(jsonFile)) const AtomicFile trial(jsonFile);
}

ExitCode JudgingFlags::deliver(const Report& report) const {
  std::cout << toText(report) << std::flush;
  if (!jsonFile.empty()) writeFile(jsonFile, toJson(report));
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

}  // namespace ulpine::cli
