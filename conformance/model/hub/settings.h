// The environment variables of the huggingface_hub library, read as it reads them.
#pragma once

#include <filesystem>
#include <string>

#include "conformance/model/hub/http.h"

namespace ulpine {

struct HubSettings {
  std::filesystem::path cache;
  std::string endpoint;  ///< With no final slash, and no user or password.
  bool offline = false;
  bool showProgress = true;
  http::Request lookUp, download;  ///< All but the URL.

  static HubSettings fromEnvironment();
};

}  // namespace ulpine
