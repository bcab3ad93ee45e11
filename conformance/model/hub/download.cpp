#include "conformance/model/hub/download.h"

#include <fmt/core.h>
#include <unistd.h>

#include "conformance/errors.h"
#include "conformance/files/files.h"
#include "conformance/files/sha256.h"

namespace ulpine {
namespace {

/// A bar on a terminal; one line in a log.
class ProgressBar {
 public:
  explicit ProgressBar(const Download& download)
      : total_(download.bytes), live_(download.showProgress && isatty(STDERR_FILENO)) {
    if (!download.showProgress) return;
    fmt::print(stderr, "Downloading {} ({:.1f} MB)\n", download.name, double(total_) / 1e6);
  }
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (live_) fputs("\r\33[K", stderr);
  }

  void show(std::uint64_t done) {
    if (!live_ || total_ == 0 || done * 100 / total_ == percent_) return;
    percent_ = done * 100 / total_;
    fmt::print(stderr, "\r[{:<50}] {:3}%", std::string(percent_ / 2, '#'), percent_);
  }

 private:
  std::uint64_t total_, percent_ = -1;
  bool live_;
};

}  // namespace

void Download::saveAs(const std::filesystem::path& path) const {
  const auto failure = [&](std::string_view reason) {
    return InputError(fmt::format("cannot download {}: {}", name, reason));
  };
  AtomicFile file(path);
  Sha256 hash;
  ProgressBar bar(*this);
  std::uint64_t done = 0;
  const auto receive = [&](std::string_view piece) {
    done += piece.size();
    if (bytes != 0 && done > bytes) throw failure("the server sent more than it announced");
    file.write(piece);
    hash.add(piece);
    bar.show(done);
  };

  std::string cause;
  for (;;) {
    const std::uint64_t before = done;
    const std::string error = http::get(request, done, receive).error;
    if (error.empty()) break;
    if (cause.empty()) cause = error;
    if (done == before) throw failure(cause);
  }
  if (done < bytes) throw failure(fmt::format("only {} of {} bytes came", done, bytes));
  if (!sha256.empty() && hash.finish() != sha256) {
    throw failure("its SHA-256 is not the one that the server announced");
  }
  file.commit();
}

}  // namespace ulpine
