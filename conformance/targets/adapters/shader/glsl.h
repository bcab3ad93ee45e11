// From a pass's GLSL to SPIR-V, through glslc.
#pragma once

#include "conformance/targets/adapters/shader/module.h"

namespace ulpine::shader {

/// Throws InputError with glslc's messages, or Unavailable if there is no glslc that has the
/// source's extensions. The module has names and lines.
Module compileGlsl(Pass pass, const Compiler& compiler);

}  // namespace ulpine::shader
