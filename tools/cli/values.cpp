#include "tools/cli/values.h"

#include <fmt/core.h>
#include <random>

#include "conformance/data/errors.h"
#include "conformance/data/files/text.h"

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

std::uint64_t seedNamed(const std::string& text) {
  if (text == "fresh") return std::random_device()();
  if (const auto value = parseWhole(text)) return *value;
  throw InputError("--seed takes a whole number below 2^64, or 'fresh', not '" + text + "'");
}

CLI::Option* declareRevision(CLI::App& app, std::string& revision) {
  return app
      .add_option("--revision", revision, "The model's branch, tag or commit; by default, main")
      ->type_name("REV");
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
