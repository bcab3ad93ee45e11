#include "conformance/data/errors.h"
#include "tools/cli/evidence.h"

namespace ulpine::cli::verify_command {
namespace {

Action declare(CLI::App& app) {
  const CLI::Option* folder = app.add_option("folder", "The certificate's folder")->required();
  const auto flags = std::make_shared<JudgingFlags>();
  flags->declare(app);
  app.get_option("--profile")->group("");  // Out of the help, since it is only refused.
  return [=] {
    if (!flags->profile.empty())
      throw InputError("a certificate is verified under its own profile");
    return withSettings(*flags, [&](const CheckOptions& options) {
      return deliver(*flags, verifyCertificate(folder->as<std::string>(), options));
    });
  };
}

const Command command("verify", "Judge a certificate's evidence again", declare);

}  // namespace
}  // namespace ulpine::cli::verify_command
