// ulpine spec: the specification's functions, one call a line.
#include <iostream>
#include <string>

#include "conformance/errors.h"
#include "reference/spec/calls.h"
#include "tools/cli/command.h"

namespace ulpine::cli {
namespace {

ExitCode answerCalls() {
  constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
  std::string line;
  for (std::size_t number = 1; std::cout && std::getline(std::cin, line); ++number) {
    if (number == 1 && line.starts_with(byteOrderMark)) line.erase(0, byteOrderMark.size());
    // Lean's evaluator stops here too, but says nothing of the calls that it leaves.
    if (line.find_first_not_of(" \t\r") == std::string::npos) {
      if (std::cin >> line) {
        std::cerr << "ulpine: line " << number << " is blank, so the rest is not answered\n";
      }
      break;
    }
    try {
      std::cout << reference::answerCall(line) << '\n';
    } catch (const std::invalid_argument& error) {
      throw InputError("line " + std::to_string(number) + ": " + error.what());
    }
  }
  if (!std::cout.flush()) throw InputError("cannot write to standard output");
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
}  // namespace ulpine::cli
