// Whether each operand meets bindings that suit it.
#pragma once

#include "conformance/targets/adapters/shader/mapping.h"

namespace ulpine::shader {

/// Needs only each mapping's interface. Throws InputError if an operand is bound where no shader
/// declares a buffer, is seen as another type, or is used against its role.
void requireOperandsFit(const KernelSpec& kernel, const std::vector<Mapping>& mappings);

}  // namespace ulpine::shader
