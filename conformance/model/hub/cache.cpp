#include "conformance/model/hub/cache.h"

#include "conformance/data/errors.h"
#include "conformance/data/files/files.h"
#include "conformance/model/hub/etag.h"

namespace ulpine {
namespace fs = std::filesystem;

ModelCache::ModelCache(const fs::path& cache, const std::string& model) {
  std::string folder = "models--" + model;
  if (const auto slash = folder.find('/'); slash != folder.npos) folder.replace(slash, 1, "--");
  root_ = cache / folder;
}

std::string ModelCache::commitOf(const std::string& revision) const {
  const fs::path ref = root_ / "refs" / revision;
  const std::string commit =
      !isHash(revision, 40) && is_regular_file(ref) ? readFile(ref) : revision;
  return isHash(commit, 40) && is_directory(root_ / "snapshots" / commit) ? commit : "";
}

void ModelCache::setCommit(const std::string& revision, const std::string& commit) const {
  if (commitOf(revision) != commit) writeFile(root_ / "refs" / revision, commit);
}

fs::path ModelCache::pathOf(const std::string& commit, const std::string& file) const {
  return root_ / "snapshots" / commit / file;
}

ModelCache::State ModelCache::check(const std::string& commit, const std::string& file) const {
  const fs::path path = pathOf(commit, file);
  if (!exists(symlink_status(path))) return State::absent;
  // Only one step: the blob may itself be a link, into a store that names files in another way.
  const std::string etag = is_symlink(path) ? read_symlink(path).filename() : "";
  if (!matchesEtag(path, etag)) return State::damaged;
  return kindOfHash(etag).empty() ? State::unchecked : State::intact;
}

void ModelCache::link(const std::string& commit, const std::string& file,
                      const std::string& etag) const {
  const fs::path path = pathOf(commit, file), target = fs::path("../../blobs") / etag;
  std::error_code error, ignored;
  const auto linked = [&] { return read_symlink(path, ignored) == target; };
  create_directories(path.parent_path(), ignored);
  if (exists(symlink_status(path)) && !linked()) remove(path, ignored);
  create_symlink(target, path, error);
  // Another program may have made the same link in the meantime.
  if (!linked()) throw InputError("cannot link " + path.string() + ": " + error.message());
}

}  // namespace ulpine
