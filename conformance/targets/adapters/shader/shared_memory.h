// How much shared memory an entry point takes, by Vulkan's rules.
#pragma once

#include "conformance/targets/adapters/shader/constants.h"

namespace ulpine::shader {

/// Plain variables lie one after another, as in std430. Blocks state their own layout and alias
/// each other, so only the largest counts. `variables` are of the storage class Workgroup.
double sharedBytes(const Module& module, const std::vector<Id>& variables,
                   const Overrides& overrides);

}  // namespace ulpine::shader
