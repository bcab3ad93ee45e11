#include <fmt/core.h>

#include "conformance/ops/catalogue.h"
#include "conformance/targets/adapters/draft/draft.h"
#include "conformance/targets/definitions/op_files.h"
#include "tools/cli/command.h"

namespace ulpine::cli::init_command {
namespace {

struct Arguments {
  std::string op, file, entry, type;
  std::vector<std::string> include, defines;
};

ExitCode run(const Arguments& arguments) {
  draft::Request request{.op = opsCalled(arguments.op).front(),
                         .source = arguments.file,
                         .entry = arguments.entry,
                         .include = {arguments.include.begin(), arguments.include.end()}};
  if (!arguments.type.empty()) request.type = storageTypeNamed(arguments.type);
  for (const std::string& definition : arguments.defines) {
    const std::size_t equals = definition.find('=');
    request.defines[definition.substr(0, equals)] =
        equals == std::string::npos ? "1" : definition.substr(equals + 1);
  }
  fmt::print("{}", draft::draftManifest(request));
  return ExitCode::pass;
}

const Command command("init", "Print a draft manifest for a kernel", [](CLI::App& app) -> Action {
  const auto arguments = std::make_shared<Arguments>();
  app.add_option("op", arguments->op, "What the kernel computes")->required();
  app.add_option("file", arguments->file, "Its source: .comp, .spv, .wgsl, .cl, .c or .cpp")
      ->required()
      ->check(CLI::ExistingFile);
  app.add_option("--entry", arguments->entry, "Its function, if the file has several")
      ->type_name("NAME");
  app.add_option("--type", arguments->type, "f32, f16 or bf16, if its declarations do not tell")
      ->type_name("TYPE");
  app.add_option("-I,--include", arguments->include, "A folder of headers")
      ->type_name("DIR")
      ->allow_extra_args(false);
  app.add_option("-D,--define", arguments->defines, "A macro")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  return [=] { return run(*arguments); };
});

}  // namespace
}  // namespace ulpine::cli::init_command
