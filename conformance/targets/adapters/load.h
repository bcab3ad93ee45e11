// A user's file, turned into a source of devices. This runs in the worker.
#pragma once

#include <filesystem>

#include "conformance/targets/worker/serve.h"

namespace ulpine {

/// A manifest; host code in the default convention; or a library, or its source, that exports
/// `ulpine_backend_entry`. Host code may also have kernels for `definitions`, which are packed.
/// Throws InputError.
DeviceSource loadTarget(const std::filesystem::path& path,
                        const std::vector<std::string>& definitions = {});

}  // namespace ulpine
