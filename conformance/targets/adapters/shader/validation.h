// Whether SPIR-V is valid for Vulkan, as far as the SPIRV-Tools that ulpine is built with can tell.
#pragma once

#include <spirv-tools/libspirv.h>

#include "conformance/targets/adapters/shader/module.h"

namespace ulpine::shader {

inline constexpr spv_target_env environment = SPV_ENV_VULKAN_1_3;

/// What a device may allow of a block's layout beyond Vulkan 1.2's rules.
struct Layouts {
  bool scalar = true, scalarInWorkgroup = true;
};

/// "at instruction 7: ...", or empty if the module is valid.
std::string complaintAbout(const Words& module, Layouts layouts = {});

/// Takes the declarations that are newer than SPIRV-Tools out of `words`, so that the rest can be
/// parsed, and gives them. If the rest is not valid it throws, starting with `shownAs`: Unavailable
/// if something newer may be the cause, and otherwise InputError.
std::vector<Instruction> validateAndSetAside(Words& words, const std::string& shownAs);

}  // namespace ulpine::shader
