// From a pass's GLSL to SPIR-V, through glslc.
#pragma once

#include "conformance/targets/adapters/shader/module.h"

namespace ulpine::shader {

/// Throws InputError with glslc's messages, or Unavailable if glslc is missing or lacks an
/// extension.
std::string compileGlsl(Pass pass, const Compiler& compiler);

}  // namespace ulpine::shader
