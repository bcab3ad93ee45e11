#include <fmt/core.h>
#include <map>

#include "conformance/data/errors.h"
#include "conformance/data/files/names.h"
#include "conformance/data/files/text.h"
#include "tools/cli/command.h"
#include "tools/cli/outputs.h"
#include "tools/cli/streams.h"

namespace ulpine::cli {
namespace {

std::map<std::string, const Command*>& commands() {
  static std::map<std::string, const Command*> byName;
  return byName;
}

/// Shows a flag as "--threads N", without CLI11's types and ranges, and its default last.
class Help final : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    if (option->get_positional() || option->get_type_size() == 0) return "";
    const std::string type = option->get_type_name();
    return ' ' + type.substr(type.rfind(':') + 1);
  }

  std::string make_option_desc(const CLI::Option* option) const override {
    const std::string& text = option->get_description();
    if (option->get_required() && !option->get_positional()) return text + " (required)";
    const std::string value = option->get_default_str();
    return value.empty() ? text : fmt::format("{} (default: {})", text, value);
  }
};

/// In the order that CLI11 takes, from the last. It would give `--json=` the next word as its
/// value, so that an unset shell variable could have a report replace some other file.
std::vector<std::string> wordsOf(int argc, char** argv) {
  std::vector<std::string> words;
  for (int i = argc - 1; i > 0; --i) {
    std::string word = argv[i];
    if (word.starts_with("--") && word.find('=') == word.size() - 1) {
      words.emplace_back();
      word.pop_back();
    }
    words.push_back(word);
  }
  return words;
}

ExitCode dispatch(int argc, char** argv) {
  CLI::App app("Tells whether compute kernels are right.", "ulpine");
  app.formatter(std::make_shared<Help>());
  app.set_version_flag("--version", "ulpine " ULPINE_VERSION);
  app.footer("Exit codes: 0 pass, 1 a kernel is wrong, 2 bad input, 3 something was not run.");
  app.require_subcommand(0, 1);
  // For the Python package, which has flags of its own and writes some outputs itself.
  const CLI::Option* onlyReserve = app.add_flag("--reserve")->group("");
  std::map<const CLI::App*, Action> actions;
  std::vector<std::string> shown;
  for (const auto& [name, command] : commands()) {
    CLI::App* arguments = app.add_subcommand(name, command->summary);
    if (command->summary.empty()) {
      arguments->group("");
    } else {
      shown.push_back(name);
    }
    actions[arguments] = command->declare(*arguments);
  }
  if (argc > 1 && argv[1][0] != '-' && !commands().contains(argv[1]))
    throw InputError(unknownName("command", argv[1], shown));
  try {
    app.parse(wordsOf(argc, argv));
  } catch (const CLI::Success& request) {
    app.exit(request);
    return ExitCode::pass;
  } catch (const std::exception& error) {
    if (!*onlyReserve) {
      const Places places(app);
      removeEarlier(places.outputs, places.inputs);
      throw InputError(fmt::format("{}\nRun with --help for more information.", error.what()));
    }
  }
  if (app.get_subcommands().empty()) throw InputError("name a command\n\n" + app.help());
  const Places places(app);
  const Reservation reservation(places.outputs, places.inputs);
  return *onlyReserve ? ExitCode::pass : actions.at(app.get_subcommands().front())();
}

ExitCode explain(const std::exception& error, ExitCode code) {
  say(fmt::format("ulpine: {}\n", error.what()));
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
  cli::guardStreams();
  try {
    const ExitCode code = cli::dispatch(argc, argv);
    if (code != ExitCode::kernelWrong) cli::requirePrinted();
    return int(code);
  } catch (const KernelFault& error) {
    return int(cli::explain(error, ExitCode::kernelWrong));
  } catch (const Unavailable& error) {
    return int(cli::explain(error, ExitCode::notRun));
  } catch (const std::exception& error) {
    return int(cli::explain(error, ExitCode::badInput));
  }
}
