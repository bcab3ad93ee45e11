#include "conformance/targets/simulator/simulator.h"

#include <stdexcept>

#include "conformance/data/errors.h"
#include "conformance/targets/simulator/execution/machine.h"
#include "conformance/targets/simulator/translation/translator.h"

namespace ulpine::simulator {

Kernel::Kernel(std::span<const std::uint32_t> spirv, const Settings& settings) {
  try {
    code_ = std::make_shared<const Code>(Translator(spirv, settings).translate());
  } catch (const std::out_of_range&) {
    malformed("an instruction has too few operands, or one of the wrong kind");
  }
}

const std::string& Kernel::subgroupMisfit() const { return code_->subgroupMisfit; }

Observations Kernel::run(const Dispatch& dispatch) const {
  if (!subgroupMisfit().empty()) throw Unavailable(subgroupMisfit());
  return Machine(*code_, dispatch).run();
}

}  // namespace ulpine::simulator
