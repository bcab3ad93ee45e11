// A pass's host code, as a compiler sees it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "conformance/targets/adapters/engine.h"

namespace ulpine {

bool isLibrary(const std::filesystem::path& source);

/// The command that makes one shared library of the pass's sources. It is for a worker to ask.
std::vector<std::string> buildCommand(const Pass& pass);

/// The compiler, and the files that the sources include.
std::vector<Ingredient> traceBuild(const Pass& pass);

}  // namespace ulpine
