#include "conformance/adapters/load.h"
#include "conformance/check/targets.h"
#include "conformance/errors.h"
#include "conformance/files/names.h"
#include "conformance/worker/serve.h"
#include "kernels/cpu/cpu.h"
#include "kernels/vulkan/vulkan.h"
#include "tools/cli/command.h"

namespace ulpine::cli {
namespace {

DeviceSource load(const std::string& backend) {
  if (backend == "cpu") return sourceOf(*kernels::cpuBackend());
  if (backend == "vulkan") return sourceOf(*kernels::vulkanBackend());
  if (std::filesystem::is_regular_file(backend)) return loadTarget(backend);
  if (backend.find_first_of("./") != std::string::npos)
    throw InputError("there is no file " + backend);
  throw InputError(unknownName("target", backend, builtInBackends));
}

const Command worker("worker", "", [](CLI::App& app) -> Action {
  const CLI::Option* backend = app.add_option("backend")->required();
  return [backend] {
    serve([&] { return load(backend->as<std::string>()); });
    return ExitCode::pass;
  };
});

}  // namespace
}  // namespace ulpine::cli
