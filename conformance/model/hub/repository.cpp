#include "conformance/model/hub/repository.h"

#include <fmt/core.h>

#include "conformance/model/hub/hub.h"

namespace ulpine {
namespace {
namespace fs = std::filesystem;

class Folder final : public Repository {
 public:
  explicit Folder(fs::path path) : path_(std::move(path)) {}

  bool has(const std::string& file) override { return exists(path_ / file); }
  std::optional<fs::path> find(const std::string& file) override {
    return has(file) ? std::optional(path_ / file) : std::nullopt;
  }
  MissingFile missing(const std::string& what) const override {
    return MissingFile(fmt::format("the folder {} has no {}", path_.string(), what));
  }

 private:
  fs::path path_;
};

}  // namespace

std::unique_ptr<Repository> Repository::open(const std::string& model,
                                             const std::string& revision) {
  if (fs::is_directory(model)) {
    if (revision.empty()) return std::make_unique<Folder>(model);
    throw InputError(model + " is a folder, and only a model on the hub has revisions");
  }
  if (fs::exists(model)) {
    throw InputError(model + " is a file: name the folder that holds config.json and the weights");
  }
  if (isHubName(model)) return openOnHub(model, revision.empty() ? "main" : revision);
  throw InputError(fmt::format("there is no folder '{}', and it is no Hugging Face name", model));
}

fs::path Repository::require(const std::string& file) {
  const std::optional<fs::path> path = find(file);
  if (!path) throw missing(file);
  return *path;
}

}  // namespace ulpine
