// A user's host code, compiled if need be, and loaded.
#pragma once

#include <map>
#include <string>

#include "conformance/targets/adapters/manifest/manifest.h"
#include "conformance/targets/devices/backend_device.h"

namespace ulpine {

struct Library {
  /// The functions that it defines and exports. A C++ function is under its name without
  /// parameters, and overloads make that name ambiguous.
  std::multimap<std::string, void*> functions;
  /// The other libraries that came into the process with it.
  std::vector<std::filesystem::path> needed;
  /// Whether ulpine compiled all of it.
  bool compiled = false;
};

/// The pass's sources as one library, which stays loaded for the life of the process.
const Library& loadLibrary(const Pass& pass);

/// See `EngineKind::Trace`.
std::vector<Ingredient> traceLibrary(const Pass& pass);

}  // namespace ulpine
