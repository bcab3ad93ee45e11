// A model on the Hugging Face hub, held at one commit for as long as it is open.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "conformance/model/hub/repository.h"

namespace ulpine {

/// "model" or "owner/model".
bool isHubName(std::string_view name);

/// Throws InputError if neither the hub nor the cache has that revision.
std::unique_ptr<Repository> openOnHub(const std::string& name, const std::string& revision);

}  // namespace ulpine
