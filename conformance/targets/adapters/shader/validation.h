// Whether SPIR-V is valid for Vulkan. A module may be newer than the SPIRV-Tools that ulpine is
// built with.
#pragma once

#include <spirv-tools/libspirv.h>

#include "conformance/targets/adapters/shader/module.h"

namespace ulpine::shader {

inline constexpr spv_target_env environment = SPV_ENV_VULKAN_1_3;

/// What a device may allow of a block's layout beyond Vulkan 1.2's rules.
struct Layouts {
  bool scalar = true, scalarInWorkgroup = true;
};

/// Whether a valid module is so only with more than `layouts`.
bool needsMoreThan(Layouts layouts, const Module& module);

/// What the module declares that SPIRV-Tools does not know, as "the capability X and Y"; or empty.
std::string newerPartsOf(const Module& module);

/// Where more than declarations are newer, it asks a newer spirv-val. Throws, starting with
/// `shownAs`: Unavailable if there is none, and InputError if the module is not valid.
void validate(const Words& words, const std::string& shownAs);

}  // namespace ulpine::shader
