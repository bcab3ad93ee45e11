#include <fmt/core.h>
#include <map>

#include "conformance/errors.h"
#include "tools/cli/command.h"

namespace ulpine::cli {
namespace {

std::map<std::string, const Command*>& commands() {
  static std::map<std::string, const Command*> byName;
  return byName;
}

ExitCode dispatch(int argc, char** argv) {
  CLI::App app("Tells whether compute kernels are right.", "ulpine");
  app.set_version_flag("--version", "ulpine " ULPINE_VERSION);
  app.footer("Exit codes: 0 pass, 1 a kernel is wrong, 2 bad input, 3 something was not run.");
  app.require_subcommand(0, 1);
  std::map<const CLI::App*, Action> actions;
  for (const auto& [name, command] : commands()) {
    CLI::App* arguments = app.add_subcommand(name, command->summary);
    if (command->summary.empty()) arguments->group("");
    actions[arguments] = command->declare(*arguments);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitCode::pass : ExitCode::badInput;
  }
  if (app.get_subcommands().empty()) throw InputError("name a command\n\n" + app.help());
  return actions.at(app.get_subcommands().front())();
}

ExitCode explain(const std::exception& error, ExitCode code) {
  fmt::print(stderr, "ulpine: {}\n", error.what());
  return code;
}

}  // namespace

Command::Command(std::string name, std::string summary, Action (*declare)(CLI::App&))
    : name(std::move(name)), summary(std::move(summary)), declare(declare) {
  commands()[this->name] = this;
}

}  // namespace ulpine::cli

int main(int argc, char** argv) {
  using namespace ulpine;
  using cli::ExitCode;
  try {
    return int(cli::dispatch(argc, argv));
  } catch (const KernelFault& error) {
    return int(cli::explain(error, ExitCode::kernelWrong));
  } catch (const Unavailable& error) {
    return int(cli::explain(error, ExitCode::notRun));
  } catch (const std::exception& error) {
    return int(cli::explain(error, ExitCode::badInput));
  }
}
