// SPIR-V comes from GLSL, from a file or from WGSL, and goes to a driver or to the simulator.
#pragma once

#include "conformance/targets/adapters/engine.h"
#include "conformance/targets/adapters/shader/mapping.h"

namespace ulpine::shader {

class Language {
 public:
  /// An engine's program for a pass. The mapping outlives it. It may throw Unavailable.
  using Prepare = std::function<std::unique_ptr<Program>(const Mapping&)>;

  virtual ~Language() = default;
  virtual const char* profile() const = 0;
  /// As `Engine::load`, except that it may throw Unavailable.
  virtual std::unique_ptr<Program> load(const KernelSpec& kernel, const Pass& pass,
                                        const Prepare& prepare) = 0;
};

std::unique_ptr<Engine> openDriver(const std::string& selector, std::unique_ptr<Language> language);
std::unique_ptr<Engine> openSimulator(const SimulatorChoice& choice,
                                      std::unique_ptr<Language> language);

/// An `EngineKind::Open` for a language.
template <class Source>
std::unique_ptr<Engine> openEither(const std::string& selector) {
  const auto choice = SimulatorChoice::parse(selector);
  return choice ? openSimulator(*choice, std::make_unique<Source>())
                : openDriver(selector, std::make_unique<Source>());
}

}  // namespace ulpine::shader
