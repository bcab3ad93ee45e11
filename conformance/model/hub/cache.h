// One model's folder in the cache of the huggingface_hub library:
//
//   refs/REVISION           holds the commit of a branch or a tag,
//   snapshots/COMMIT/FILE   is a link to
//   blobs/ETAG              the contents.
//
// Each appears whole or not at all, so two programs may fill the cache at once without a lock.
#pragma once

#include <filesystem>
#include <string>

namespace ulpine {

/// Every name that it is given must be safe as a path. Every failure throws InputError.
class ModelCache {
 public:
  enum class State {
    absent,
    damaged,    ///< Its blob is gone, or has not the hash in its name.
    unchecked,  ///< There, with no hash in the cache: a copy in place of a link, say.
    intact
  };

  ModelCache(const std::filesystem::path& cache, const std::string& model);

  /// Empty if the cache does not have that revision.
  std::string commitOf(const std::string& revision) const;
  void setCommit(const std::string& revision, const std::string& commit) const;

  std::filesystem::path pathOf(const std::string& commit, const std::string& file) const;
  std::filesystem::path blob(const std::string& etag) const { return root_ / "blobs" / etag; }
  /// Hashes the file every time, since a failing disk changes no time stamp.
  State check(const std::string& commit, const std::string& file) const;
  void link(const std::string& commit, const std::string& file, const std::string& etag) const;

 private:
  std::filesystem::path root_;
};

}  // namespace ulpine
