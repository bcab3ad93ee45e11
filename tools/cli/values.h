// What a flag's value may be. Each validator's description is the value's name in the help.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdint>
#include <string>

namespace ulpine::cli {

/// For `transform`, since CLI11 alone would read 010 as octal and -1 as a large number.
CLI::Validator wholeNumber(std::uint64_t least, std::uint64_t most);

/// Never NaN, which CLI::Range lets through.
CLI::Validator realNumber(double least, double most, const std::string& name);

/// Throws InputError now, before any long work, if the file cannot be written. It also refuses to
/// replace a kernel, as `check --json kernel.c` would.
CLI::Validator outputFile();

/// A number, or for "fresh" another each time. Throws InputError.
std::uint64_t seedNamed(const std::string& text);

void declareFailures(CLI::App& app, std::string& folder);
void declareThreads(CLI::App& app, unsigned& threads);
void declareTimeout(CLI::App& app, double& seconds);

}  // namespace ulpine::cli
