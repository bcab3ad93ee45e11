#include "conformance/errors.h"
#include "conformance/worker/serve.h"
#include "tools/cli/command.h"
#if __has_include("kernels/cpu/cpu.h")
#include "kernels/cpu/cpu.h"
#define HAS_CPU
#endif
#if __has_include("kernels/vulkan/vulkan.h")
#include "kernels/vulkan/vulkan.h"
#define HAS_VULKAN
#endif

namespace ulpine::cli {
namespace {

DeviceSource load(const std::string& backend) {
#ifdef HAS_CPU
  if (backend == "cpu") return sourceOf(*kernels::cpuBackend());
#endif
#ifdef HAS_VULKAN
  if (backend == "vulkan") return sourceOf(*kernels::vulkanBackend());
#endif
  throw InputError("unknown target '" + backend + "'");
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
