// One file from a server, whole and checked or not at all.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "conformance/model/hub/http.h"

namespace ulpine {

struct Download {
  http::Request request;
  std::string name;         ///< For people.
  std::uint64_t bytes = 0;  ///< 0 if not known.
  std::string etag;
  bool showProgress = true;

  /// Resumes after a transient failure; an attempt that brings more renews the retries.
  /// Throws InputError, and leaves `path` as it was.
  void saveAs(const std::filesystem::path& path) const;
};

}  // namespace ulpine
