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

/// A number, or for "fresh" another each time. Throws InputError.
std::uint64_t seedNamed(const std::string& text);

CLI::Option* declareRevision(CLI::App& app, std::string& revision);
void declareThreads(CLI::App& app, unsigned& threads);
void declareTimeout(CLI::App& app, double& seconds);

}  // namespace ulpine::cli
