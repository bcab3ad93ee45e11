#include "conformance/model/hub/repository.h"

#include <fmt/core.h>
#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "conformance/errors.h"
#include "conformance/files/files.h"
#include "conformance/model/hub/download.h"
#include "conformance/model/hub/settings.h"

namespace ulpine {
namespace {
namespace fs = std::filesystem;

/// Safe as one part of a path and of a URL.
bool isPlainName(std::string_view name) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  return !name.empty() && name.size() <= 128 && name[0] != '.' && std::ranges::all_of(name, plain);
}

/// "model" or "owner/model". The cache writes the slash as "--", so no name contains that.
bool isHubName(std::string_view name) {
  const std::size_t slash = name.find('/');
  return isPlainName(name.substr(0, slash)) && isPlainName(name.substr(slash + 1)) &&
         name.find("--") == std::string_view::npos;
}

bool isHash(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == text.npos;
}

class Folder final : public Repository {
 public:
  explicit Folder(fs::path path) : path_(std::move(path)) {}

  bool has(const std::string& file) override { return exists(path_ / file); }
  std::optional<fs::path> find(const std::string& file) override {
    return has(file) ? std::optional(path_ / file) : std::nullopt;
  }
  InputError missing(const std::string& what) const override {
    return InputError(fmt::format("the folder {} has no {}", path_.string(), what));
  }

 private:
  fs::path path_;
};

/// The main branch of a model, held at one commit for as long as it is open. In the cache,
///   refs/main               holds the commit,
///   snapshots/COMMIT/FILE   is a link to
///   blobs/ETAG              the contents.
/// Each appears whole or not at all, so two programs may fill the cache at once without a lock.
class Hub final : public Repository {
 public:
  explicit Hub(const std::string& name) : name_(name) {
    std::string folder = "models--" + name;
    if (const auto slash = folder.find('/'); slash != folder.npos) folder.replace(slash, 1, "--");
    root_ = settings_.cache / folder;
    whyOffline_ = settings_.offline ? "HF_HUB_OFFLINE is set" : askForCommit();
    if (online()) return;
    commit_ = keptCommit();
    if (!isHash(commit_, 40)) {
      throw InputError(fmt::format("{} is not a folder and is not in the cache at {}, and {}", name,
                                   settings_.cache.string(), whyOffline_));
    }
    if (!settings_.offline) fmt::print(stderr, "Using the cached {}: {}\n", name, whyOffline_);
  }

  bool has(const std::string& file) override { return exists(linkTo(file)) || lookUp(file); }

  std::optional<fs::path> find(const std::string& file) override {
    fs::path link = linkTo(file);
    if (exists(link)) return link;
    const std::optional<http::Response> found = lookUp(file);
    if (!found) return std::nullopt;
    const fs::path target = fs::path("../..") / "blobs" / fetchBlob(file, *found);
    create_directories(link.parent_path());
    std::error_code error;
    if (!exists(link)) remove(link, error);  // One whose blob has been deleted.
    create_symlink(target, link, error);
    if (!exists(link)) throw InputError("cannot link " + link.string() + ": " + error.message());
    return link;
  }

  // Moving the branch last means that an interrupted update leaves the older model usable.
  void keep() override {
    if (keptCommit() != commit_) writeFile(root_ / "refs" / "main", commit_);
  }

  InputError missing(const std::string& what) const override {
    if (online()) return InputError(fmt::format("{} has no {}", name_, what));
    return InputError(fmt::format("the cached {} has no {}, and {}", name_, what, whyOffline_));
  }

 private:
  bool online() const { return whyOffline_.empty(); }
  fs::path linkTo(const std::string& file) const {
    if (!isPlainName(file)) throw InputError(fmt::format("{} names a file '{}'", name_, file));
    return root_ / "snapshots" / commit_ / file;
  }
  std::string keptCommit() const {
    return exists(root_ / "refs" / "main") ? readFile(root_ / "refs" / "main") : "";
  }
  http::Request at(http::Request request, std::string_view revision, std::string_view file) const {
    request.url = fmt::format("{}/{}/resolve/{}/{}", settings_.endpoint, name_, revision, file);
    return request;
  }

  /// Sets the commit, or returns why it cannot. The hub names it even for a file that is absent.
  std::string askForCommit() {
    const http::Response reply = http::head(at(settings_.lookUp, "main", "config.json"));
    commit_ = reply.first("x-repo-commit");
    if (isHash(commit_, 40) && (reply.error.empty() || reply.status == 404)) return "";
    if (reply.status == 401 || reply.status == 403 || reply.status == 404) {
      return fmt::format("{} has no such model, or shows it only to the right HF_TOKEN (HTTP {})",
                         settings_.endpoint, reply.status);
    }
    if (reply.error.empty()) return settings_.endpoint + " does not answer as a model hub does";
    return fmt::format("{} cannot be reached ({})", settings_.endpoint, reply.error);
  }

  std::optional<http::Response> lookUp(const std::string& file) const {
    if (!online()) return std::nullopt;
    http::Response reply = http::head(at(settings_.lookUp, commit_, file));
    if (reply.status == 404) return std::nullopt;
    if (reply.error.empty()) return reply;
    throw InputError(fmt::format("cannot look up {}/{}: {}", name_, file, reply.error));
  }

  /// Returns the blob's name. The hub describes a file that it redirects to in X-Linked headers.
  std::string fetchBlob(const std::string& file, const http::Response& found) const {
    const auto header = [&](const char* linked, const char* own) {
      return found.headers.contains(linked) ? found.first(linked) : found.last(own);
    };
    std::string etag = header("x-linked-etag", "etag");
    if (etag.starts_with("W/")) etag.erase(0, 2);
    std::erase(etag, '"');
    if (!isPlainName(etag)) {
      throw InputError(fmt::format("{} gives {} no usable ETag", settings_.endpoint, file));
    }
    const fs::path blob = root_ / "blobs" / etag;
    if (exists(blob)) return etag;
    Download{.request = at(settings_.download, commit_, file),
             .name = name_ + "/" + file,
             .bytes = std::strtoull(header("x-linked-size", "content-length").c_str(), nullptr, 10),
             .sha256 = isHash(etag, 64) ? etag : "",
             .showProgress = settings_.showProgress}
        .saveAs(blob);
    return etag;
  }

  HubSettings settings_ = HubSettings::fromEnvironment();
  std::string name_, commit_, whyOffline_;
  fs::path root_;
};

}  // namespace

std::unique_ptr<Repository> Repository::open(const std::string& model) {
  if (fs::is_directory(model)) return std::make_unique<Folder>(model);
  if (fs::exists(model)) {
    throw InputError(model + " is a file: name the folder that holds config.json and the weights");
  }
  if (isHubName(model)) return std::make_unique<Hub>(model);
  throw InputError(fmt::format("there is no folder '{}', and it is no Hugging Face name", model));
}

fs::path Repository::require(const std::string& file) {
  const std::optional<fs::path> path = find(file);
  if (!path) throw missing(file);
  return *path;
}

}  // namespace ulpine
