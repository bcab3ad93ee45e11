// WGSL forbids a barrier that only some of a workgroup may reach, and wgpu does not check.
#pragma once

#include "conformance/targets/adapters/wgsl/source.h"

namespace ulpine::wgsl {

/// Throws InputError for the plainest such barrier: one in the entry point, inside an outermost
/// `if` on the invocation's own id, or after one that returns. The specification's analysis goes by
/// syntax alone, so it refuses all of these, and more.
void requireUniformBarriers(const Source& source, const Declaration& entry);

}  // namespace ulpine::wgsl
