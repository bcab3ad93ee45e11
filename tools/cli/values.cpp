#include "tools/cli/values.h"

#include <fmt/core.h>
#include <random>

#include "conformance/adapters/engine.h"
#include "conformance/errors.h"
#include "conformance/files/files.h"
#include "conformance/files/text.h"
#include "conformance/worker/worker.h"

namespace ulpine::cli {

CLI::Validator wholeNumber(std::uint64_t least, std::uint64_t most) {
  const auto read = [=](std::string& text) {
    const auto value = parseWhole(text, most);
    if (!value || *value < least)
      return fmt::format("'{}' is not a whole number from {} to {}", text, least, most);
    text = std::to_string(*value);
    return std::string();
  };
  return {read, "N"};
}

CLI::Validator realNumber(double least, double most, const std::string& name) {
  const auto check = [=](const std::string& text) {
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    if (*end == '\0' && value >= least && value <= most) return std::string();
    return fmt::format("'{}' is not a number from {} to {}", text, least, most);
  };
  return {check, name};
}

CLI::Validator outputFile() {
  const auto check = [](const std::string& file) {
    const std::string named = Target::parse(file).backend;  // Of kernel.py:function, the file.
    if (named != file && named.ends_with(".py") && std::filesystem::exists(named))
      return fmt::format("it takes the name of a file to write, and {} is a target", file);
    const std::string extension = extensionOf(file);
    const bool kernel = EngineKind::exists(file) || extension == ".toml" || extension == ".py";
    if (kernel && std::filesystem::exists(file))
      return fmt::format("it takes the name of a file to write, and would replace {}", file);
    if (!file.empty() && !std::filesystem::is_other(file)) const AtomicFile trial(file);
    return std::string();
  };
  return {check, "FILE"};
}

std::uint64_t seedNamed(const std::string& text) {
  if (text == "fresh") return std::random_device()();
  if (const auto value = parseWhole(text)) return *value;
  throw InputError("--seed takes a whole number below 2^64, or 'fresh', not '" + text + "'");
}

void declareFailures(CLI::App& app, std::string& folder) {
  app.add_option("--failures", folder, "The folder for replay files")
      ->type_name("DIR")
      ->capture_default_str()
      ->each([](const std::string& name) {
        // Or `--failures kernel.c` would judge the built-in backends, and pass.
        if (std::filesystem::is_regular_file(Target::parse(name).backend))
          throw InputError(fmt::format("--failures takes a folder, and {} is a file", name));
      });
}

void declareThreads(CLI::App& app, unsigned& threads) {
  app.add_option("--threads", threads, "The most threads to use; by default, all")
      ->transform(wholeNumber(0, 4096));
}

void declareTimeout(CLI::App& app, double& seconds) {
  app.add_option("--timeout", seconds, "How long one call may take; by default, by its size")
      ->check(realNumber(1e-3, 1e9, "SECONDS"));
}

}  // namespace ulpine::cli
