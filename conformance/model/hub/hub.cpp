#include "conformance/model/hub/hub.h"

#include <fmt/core.h>
#include <algorithm>
#include <cctype>

#include "conformance/data/files/text.h"
#include "conformance/model/hub/cache.h"
#include "conformance/model/hub/download.h"
#include "conformance/model/hub/etag.h"
#include "conformance/model/hub/retry.h"
#include "conformance/model/hub/settings.h"

namespace ulpine {
namespace {
namespace fs = std::filesystem;
using State = ModelCache::State;

/// Safe as one part of a path and of a URL.
bool isPlainName(std::string_view name) {
  const auto plain = [](unsigned char c) {
    return std::isalnum(c) || c == '-' || c == '_' || c == '.';
  };
  return !name.empty() && name.size() <= 128 && name[0] != '.' && std::ranges::all_of(name, plain);
}

/// Safe as a path below refs/. Git allows no other name, so nothing is lost.
bool isRevision(const std::string& revision) {
  const std::string path = "/" + revision + "/";
  return revision.size() <= 255 && path.find("//") == path.npos && path.find("/.") == path.npos &&
         std::ranges::none_of(revision, [](unsigned char c) { return std::iscntrl(c); });
}

class Hub final : public Repository {
 public:
  Hub(std::string name, std::string revision)
      : name_(std::move(name)), revision_(std::move(revision)), cache_(settings_.cache, name_) {
    commit_ = cache_.commitOf(revision_);
    if (settings_.offline) {
      whyOffline_ = "HF_HUB_OFFLINE is set";
    } else {
      askForCommit(commit_.empty());
    }
    if (commit_.empty()) {
      throw InputError(fmt::format("{} is not a folder and is not in the cache at {}, and {}",
                                   title(), settings_.cache.string(), whyOffline_));
    }
  }

  std::string commit() const override { return commit_; }

  bool has(const std::string& file) override { return exists(pathOf(file)) || lookUp(file); }

  std::optional<fs::path> find(const std::string& file) override {
    fs::path path = pathOf(file);
    const State state = cache_.check(commit_, file);
    if (state == State::intact) return path;
    const std::optional<Download> download = lookUp(file);
    if (!download) {
      if (state == State::absent) return std::nullopt;
      if (state == State::unchecked) return path;
      throw MissingFile(fmt::format("the cached {} is damaged, and cannot be fetched again: {}",
                                    path.string(), online() ? "the hub lacks it" : whyOffline_));
    }
    if (state == State::unchecked && holds(path, *download)) return path;
    if (const fs::path blob = cache_.blob(download->etag); !holds(blob, *download)) {
      if (state != State::absent || exists(blob)) {
        say(fmt::format("The cached {} is damaged, and is fetched again\n", download->name));
      }
      download->saveAs(blob);
    }
    cache_.link(commit_, file, download->etag);
    return path;
  }

  // Moving the branch last means that an interrupted update leaves the older model usable.
  void keep() override {
    cache_.setCommit(revision_, commit_);
    if (online() || settings_.offline) return;
    say(fmt::format("Using the cached {}: {}\n", title(), whyOffline_));
  }

  MissingFile missing(const std::string& what) const override {
    if (online()) return MissingFile(fmt::format("{} has no {}", title(), what));
    return MissingFile(fmt::format("the cached {} has no {}, and {}", title(), what, whyOffline_));
  }

  bool reconnect() override {
    if (!worthRetrying_) return false;
    askForCommit(true);
    return online();
  }

 private:
  bool online() const { return whyOffline_.empty(); }
  std::string title() const { return revision_ == "main" ? name_ : name_ + " at " + revision_; }

  fs::path pathOf(const std::string& file) const {
    if (!isPlainName(file)) throw InputError(fmt::format("{} names a file '{}'", name_, file));
    return cache_.pathOf(commit_, file);
  }

  static bool holds(const fs::path& path, const Download& download) {
    return is_regular_file(path) && (download.bytes == 0 || file_size(path) == download.bytes) &&
           matchesEtag(path, download.etag);
  }

  http::Request at(http::Request request, std::string_view revision, std::string_view file) const {
    request.url =
        fmt::format("{}/{}/resolve/{}/{}", settings_.endpoint, name_, http::escape(revision), file);
    return request;
  }

  http::Response head(std::string_view revision, const std::string& file, bool retry) const {
    for (Retries retries;;) {
      http::Response reply = http::head(at(settings_.lookUp, revision, file));
      if (!retry || !retries.waitAfter(reply, name_ + "/" + file)) return reply;
    }
  }

  /// Sets the commit, or else why it cannot. The hub names it even for a file that is absent.
  void askForCommit(bool retry) {
    const http::Response reply = head(revision_, "config.json", retry);
    worthRetrying_ = !retry && isTransient(reply);
    const std::string commit = reply.first("x-repo-commit");
    // A commit names its files for good, but a branch that is gone names nothing.
    const bool pinned = isHash(revision_, 40);
    if (reply.last("x-error-code") == "RevisionNotFound" && (!pinned || commit_.empty())) {
      throw InputError(fmt::format("{} has no revision '{}'", name_, revision_));
    }
    if (!isHash(commit, 40) || (!reply.error.empty() && reply.status != 404)) {
      whyOffline_ = settings_.endpoint + " " + describeFailure(reply);
    } else if (pinned && commit != revision_) {
      whyOffline_ = fmt::format("{} answers with another commit, {}", settings_.endpoint, commit);
    } else {
      whyOffline_.clear();
      commit_ = commit;
    }
  }

  std::string describeFailure(const http::Response& reply) const {
    if (reply.error.empty()) return "does not answer as a model hub does";
    if (reply.last("x-error-code") == "GatedRepo") {
      return fmt::format("gives this gated model only to an HF_TOKEN with access ({})",
                         reply.error);
    }
    if (reply.status == 401 || reply.status == 403 || reply.status == 404) {
      return fmt::format("has no such model{}, or shows it only to the right HF_TOKEN ({})",
                         revision_ == "main" ? "" : " or revision", reply.error);
    }
    return fmt::format("cannot be reached ({})", reply.error);
  }

  /// The hub describes a file that it redirects to in X-Linked headers.
  std::optional<Download> lookUp(const std::string& file) const {
    if (!online()) return std::nullopt;
    const http::Response reply = head(commit_, file, true);
    if (reply.status == 404) return std::nullopt;
    if (!reply.error.empty()) {
      throw InputError(fmt::format("cannot look up {}/{}: {}", name_, file, reply.error));
    }
    std::string etag = reply.first("x-linked-etag"), size = reply.first("x-linked-size");
    if (etag.empty()) etag = reply.last("etag");
    if (size.empty() && reply.status == 200) size = reply.last("content-length");
    if (etag.starts_with("W/")) etag.erase(0, 2);
    std::erase(etag, '"');
    if (!isPlainName(etag)) {
      throw InputError(fmt::format("{} gives {} no usable ETag", settings_.endpoint, file));
    }
    return Download{.request = at(settings_.download, commit_, file),
                    .name = name_ + "/" + file,
                    .bytes = parseWhole(size).value_or(0),
                    .etag = etag,
                    .showProgress = settings_.showProgress};
  }

  HubSettings settings_ = HubSettings::fromEnvironment();
  std::string name_, revision_, commit_, whyOffline_;
  ModelCache cache_;
  bool worthRetrying_ = false;
};

}  // namespace

bool isHubName(std::string_view name) {
  const std::size_t slash = name.find('/');
  return isPlainName(name.substr(0, slash)) && isPlainName(name.substr(slash + 1)) &&
         name.find("--") == std::string_view::npos;  // The cache writes the slash that way.
}

std::unique_ptr<Repository> openOnHub(const std::string& name, const std::string& revision) {
  if (!isRevision(revision)) {
    throw InputError(fmt::format("the revision '{}' is no branch, tag or commit", revision));
  }
  return std::make_unique<Hub>(name, revision);
}

}  // namespace ulpine
