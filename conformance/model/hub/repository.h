// Where a model's files come from: a folder, or the Hugging Face hub by way of its usual cache.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "conformance/data/errors.h"

namespace ulpine {

/// A file that the model needs is not to be had.
struct MissingFile : InputError {
  using InputError::InputError;
};

/// Every failure throws InputError.
class Repository {
 public:
  /// `model` is a folder or, if there is none of that name, a name on the hub. `revision` is a
  /// branch, a tag or a commit there, or empty for the main branch.
  static std::unique_ptr<Repository> open(const std::string& model, const std::string& revision);
  virtual ~Repository() = default;

  /// The commit that the files are from; empty for a folder.
  virtual std::string commit() const { return ""; }
  /// Downloads nothing.
  virtual bool has(const std::string& file) = 0;
  /// The file on this machine, downloaded if need be; nothing if the model has no such file.
  virtual std::optional<std::filesystem::path> find(const std::string& file) = 0;
  /// Says that the files found make a working model, to be used when the hub is out of reach.
  virtual void keep() {}
  /// An error that says where `what` was looked for.
  virtual MissingFile missing(const std::string& what) const = 0;
  /// The cache stands in at once for a hub that is busy. If it falls short, this waits for the hub,
  /// and returns whether there is now reason to start again, perhaps at another commit.
  virtual bool reconnect() { return false; }

  std::filesystem::path require(const std::string& file);
};

}  // namespace ulpine
