// Where a model's files come from: a folder, or the Hugging Face hub by way of its usual cache.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "conformance/errors.h"

namespace ulpine {

/// Every failure throws InputError.
class Repository {
 public:
  /// `model` is a folder or, if there is none of that name, a name on the hub.
  static std::unique_ptr<Repository> open(const std::string& model);
  virtual ~Repository() = default;

  /// Downloads nothing.
  virtual bool has(const std::string& file) = 0;
  /// The file on this machine, downloaded if need be; nothing if the model has no such file.
  virtual std::optional<std::filesystem::path> find(const std::string& file) = 0;
  /// Says that the files found make a working model, to be used when the hub is out of reach.
  virtual void keep() {}
  /// An error that says where `what` was looked for.
  virtual InputError missing(const std::string& what) const = 0;

  std::filesystem::path require(const std::string& file);
};

}  // namespace ulpine
