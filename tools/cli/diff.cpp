#include "golden/regression/diff.h"

#include <fmt/core.h>

#include <iostream>

#include "conformance/data/files/files.h"
#include "tools/cli/command.h"
#include "tools/cli/outputs.h"

namespace ulpine::cli::diff_command {
namespace {

const Command command("diff", "Find accuracy regressions between two reports",
                      [](CLI::App& app) -> Action {
                        const CLI::Option* before =
                            app.add_option("old", "The baseline's report")->required();
                        const CLI::Option* after =
                            app.add_option("new", "The report to compare with it")->required();
                        const auto file = std::make_shared<std::string>();
                        declareOutput(app, "--markdown", Output::Kind::comparison, *file,
                                      "Write the comparison, which is Markdown, to this file too");
                        return [=] {
                          const Comparison comparison =
                              compareReports(before->as<std::string>(), after->as<std::string>());
                          std::cout << comparison.markdown << std::flush;
                          if (!file->empty()) writeFile(*file, comparison.markdown);
                          return comparison.regressed    ? ExitCode::kernelWrong
                                 : comparison.incomplete ? ExitCode::notRun
                                                         : ExitCode::pass;
                        };
                      });

}  // namespace
}  // namespace ulpine::cli::diff_command
