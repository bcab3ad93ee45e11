// A subcommand is one file that defines one `Command`, in a namespace of its own.
#pragma once

#include <CLI/CLI.hpp>
#include <functional>
#include <string>
#include <vector>

namespace ulpine::cli {

enum class ExitCode { pass = 0, kernelWrong = 1, badInput = 2, notRun = 3 };

/// Runs a command once its arguments have been parsed.
using Action = std::function<ExitCode()>;

struct Command {
  /// `declare` adds the command's arguments. A command with no summary is left out of the help.
  Command(std::string name, std::string summary, Action (*declare)(CLI::App&));

  std::string name;
  std::string summary;
  Action (*declare)(CLI::App&);
};

}  // namespace ulpine::cli
