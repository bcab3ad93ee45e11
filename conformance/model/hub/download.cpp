#include "conformance/model/hub/download.h"

#include <fmt/core.h>
#include <unistd.h>
#include <random>

#include "conformance/data/errors.h"
#include "conformance/data/files/files.h"
#include "conformance/data/files/text.h"
#include "conformance/model/hub/etag.h"
#include "conformance/model/hub/retry.h"

namespace ulpine {
namespace {

/// A bar on a terminal; one line in a log.
class ProgressBar {
 public:
  explicit ProgressBar(const Download& download)
      : total_(download.bytes), live_(download.showProgress && isatty(STDERR_FILENO)) {
    if (!download.showProgress) return;
    const std::string size = total_ ? fmt::format(" ({:.1f} MB)", double(total_) / 1e6) : "";
    say(fmt::format("Downloading {}{}\n", download.name, size));
  }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  void erase() const {
    if (live_) fputs("\r\33[K", stderr);
  }

  void show(std::uint64_t done) {
    if (!live_ || total_ == 0 || done * 100 / total_ == percent_) return;
    percent_ = done * 100 / total_;
    say(fmt::format("\r[{:<50}] {:3}%", std::string(percent_ / 2, '#'), percent_));
  }

 private:
  std::uint64_t total_, percent_ = -1;
  bool live_;
};

InputError failure(const Download& download, std::string_view reason) {
  return InputError(fmt::format("cannot download {}: {}", download.name, reason));
}

void transfer(const Download& download, AtomicFile& file) {
  const std::uint64_t bytes = download.bytes;
  ProgressBar bar(download);
  std::uint64_t done = 0;
  const auto receive = [&](std::string_view piece) {
    done += piece.size();
    if (bytes != 0 && done > bytes) {
      throw failure(download, "the server sent more than it announced");
    }
    file.write(piece);
    bar.show(done);
  };

  for (Retries retries;;) {
    const std::uint64_t before = done;
    http::Response response = http::get(download.request, done, receive);
    if (bytes != 0 ? done == bytes : response.error.empty()) return;
    if (response.error.empty()) {  // A reply that states no length ends with its connection.
      response.error = fmt::format("only {} of {} bytes came", done, bytes);
      response.broken = true;
    }
    bar.erase();
    if (done > before) {
      retries = {};
    } else if (!retries.waitAfter(response, download.name)) {
      throw failure(download, response.error);
    }
  }
}

}  // namespace

void Download::saveAs(const std::filesystem::path& path) const {
  // Git's hash begins with the length, which may not be known until the whole file is there.
  const std::filesystem::path unchecked =
      fmt::format("{}.{:08x}.incomplete", path.string(), std::random_device()());
  AtomicFile file(unchecked);
  transfer(*this, file);
  file.commit();
  std::error_code error;
  const bool right = matchesEtag(unchecked, etag);
  if (right) rename(unchecked, path, error);
  remove(unchecked);
  if (!right) {
    throw failure(*this,
                  fmt::format("its {} is not the one that the server announced", kindOfHash(etag)));
  }
  if (error) throw InputError(fmt::format("cannot write {}: {}", path.string(), error.message()));
}

}  // namespace ulpine
