#include "tools/cli/outputs.h"

#include <map>

namespace ulpine::cli {
namespace {

std::map<const CLI::Option*, Output::Kind>& kinds() {
  static std::map<const CLI::Option*, Output::Kind> byOption;
  return byOption;
}

void collect(const CLI::App& app, Places& places) {
  for (const CLI::Option* option : app.get_options()) {
    std::vector<std::string> values = option->results();
    if (values.empty() && !option->get_default_str().empty()) values = {option->get_default_str()};
    for (const std::string& value : values) {
      if (kinds().contains(option)) {
        places.outputs.push_back({option->get_name(), kinds().at(option), value});
      } else {
        places.inputs.push_back(value);
      }
    }
  }
  for (const std::string& word : app.remaining()) places.inputs.push_back(word);
  for (const CLI::App* command : app.get_subcommands()) collect(*command, places);
}

}  // namespace

CLI::Option* declareOutput(CLI::App& app, const std::string& flag, Output::Kind kind,
                           std::string& path, const std::string& description) {
  const bool folder = kind == Output::Kind::newFolder || kind == Output::Kind::replayFolder;
  CLI::Option* option = app.add_option(flag, path, description);
  kinds()[option] = kind;
  return option->type_name(folder ? "DIR" : "FILE");
}

void declareFailures(CLI::App& app, std::string& folder) {
  declareOutput(app, "--failures", Output::Kind::replayFolder, folder,
                "The folder for replay files")
      ->capture_default_str();
}

Places::Places(const CLI::App& program) { collect(program, *this); }

}  // namespace ulpine::cli
