// The headers of a GLSL or OpenCL source, found by reading it, since a driver does not tell.
#pragma once

#include "conformance/targets/adapters/engine.h"

namespace ulpine {

/// An `EngineKind::Trace`: each file that an #include could mean, whatever condition it is under.
std::vector<Ingredient> traceIncludes(const Pass& pass);

}  // namespace ulpine
