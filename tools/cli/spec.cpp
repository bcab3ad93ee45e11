// ulpine spec: the specification's functions, one call a line.
#include <iostream>

#include "conformance/data/errors.h"
#include "reference/spec/calls.h"
#include "tools/cli/command.h"

namespace ulpine::cli::spec_command {
namespace {

ExitCode answerCalls() {
  try {
    if (const auto blank = reference::answerCalls(std::cin, std::cout)) {
      std::cerr << "ulpine: line " << *blank << " is blank, so the rest is not answered\n";
    }
  } catch (const std::invalid_argument& error) {
    throw InputError(error.what());
  }
  return ExitCode::pass;
}

const Command spec(
    "spec", "Answer calls of the Lean specification, bit for bit", [](CLI::App& app) {
      app.footer(
          "Reads one call a line from standard input, up to a blank line: NAME ARGUMENT...\n"
          "An argument is 64-bit hexadecimal words with commas between them, or - for none.\n"
          "Example: echo exp 3ff0000000000000 | ulpine spec");
      return Action(answerCalls);
    });

}  // namespace
}  // namespace ulpine::cli::spec_command
