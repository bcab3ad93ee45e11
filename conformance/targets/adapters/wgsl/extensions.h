// WGSL's extensions, against what wgpu and the device have.
#pragma once

#include "conformance/targets/adapters/wgsl/helper.h"
#include "conformance/targets/adapters/wgsl/source.h"

namespace ulpine::wgsl {

/// Takes out of the `enable` and `requires` directives what wgpu has but knows no name for. Throws
/// Unavailable for an extension that it or the device lacks.
Edits resolveExtensions(const Source& source, Helper& helper);

/// What wgpu or the device lacks, if that is why it turned down valid code; or empty. A shader need
/// not declare all that it uses.
std::string lackBehind(const Rejected& error, const Source& source);

}  // namespace ulpine::wgsl
