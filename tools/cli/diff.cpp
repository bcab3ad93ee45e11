#include "golden/regression/diff.h"

#include <fmt/core.h>

#include "conformance/files/files.h"
#include "tools/cli/command.h"
#include "tools/cli/values.h"

namespace ulpine::cli {
namespace {

const Command command(
    "diff", "Find accuracy regressions between two reports", [](CLI::App& app) -> Action {
      const CLI::Option* before = app.add_option("old", "The baseline's report")->required();
      const CLI::Option* after = app.add_option("new", "The report to compare with it")->required();
      const CLI::Option* file =
          app.add_option("--markdown", "Write the comparison, which is Markdown, to this file too")
              ->check(outputFile());
      return [=] {
        const Comparison comparison =
            compareReports(before->as<std::string>(), after->as<std::string>());
        fmt::print("{}", comparison.markdown);
        if (!file->empty()) writeFile(file->as<std::string>(), comparison.markdown);
        return comparison.regressed    ? ExitCode::kernelWrong
               : comparison.incomplete ? ExitCode::notRun
                                       : ExitCode::pass;
      };
    });

}  // namespace
}  // namespace ulpine::cli
