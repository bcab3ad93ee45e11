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
  std::string sha256;       ///< In hexadecimal; empty if not known.
  bool showProgress = true;

  /// Resumes after a broken connection for as long as each attempt brings more.
  /// Throws InputError, and leaves no file.
  void saveAs(const std::filesystem::path& path) const;
};

}  // namespace ulpine
