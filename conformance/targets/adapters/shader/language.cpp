// GLSL and SPIR-V files as a language.
#include "conformance/targets/adapters/shader/language.h"

#include "conformance/targets/adapters/compiler.h"
#include "conformance/targets/adapters/includes.h"

namespace ulpine::shader {
namespace {

class Glsl final : public Language {
 public:
  const char* profile() const override { return "vulkan"; }

  std::unique_ptr<Program> load(const KernelSpec& kernel, const Pass& pass,
                                const Prepare& prepare) override {
    if (!mappings_.contains(&kernel)) {
      mappings_[&kernel] =
          mapPasses(kernel, [](const Pass& any) { return Mapping{moduleOf(any, compile)}; });
    }
    return prepare(mappings_.at(&kernel).at(&pass - kernel.passes.data()));
  }

 private:
  std::map<const KernelSpec*, std::vector<Mapping>> mappings_;
};

const EngineKind shaders({".comp", ".glsl", ".spv"},
                         {"include", "defines", "flags", "bindings", "push", "constants", "groups",
                          "robust_access"},
                         openEither<Glsl>, traceIncludes);

}  // namespace
}  // namespace ulpine::shader
