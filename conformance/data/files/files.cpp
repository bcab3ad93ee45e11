#include "conformance/data/files/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>

#include "conformance/data/errors.h"

namespace ulpine {
namespace fs = std::filesystem;
bool isStream(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_symlink(path, ignored)) return fs::is_other(path, ignored);
  const std::string folder = fs::canonical(fs::absolute(path).parent_path(), ignored);
  return fs::is_other(path, ignored) || folder == "/dev" || folder.starts_with("/proc/");
}

fs::path destinationOf(const fs::path& path) {
  constexpr int mostLinks = 40;  // As Linux has it.
  fs::path at = fs::current_path() / path;
  std::error_code error;
  // `weakly_canonical` alone would stop at a link to a file that is yet to be.
  for (int links = 0; links < mostLinks && fs::is_symlink(at, error); ++links)
    at = at.parent_path() / fs::read_symlink(at);
  at = fs::weakly_canonical(at, error);
  if (error) throw InputError(fmt::format("cannot reach {}: {}", path.string(), error.message()));
  return at.has_filename() ? at : at.parent_path();
}

void readPieces(const fs::path& path, const std::function<void(std::string_view)>& take) {
  if (fs::is_directory(path)) throw InputError(path.string() + " is a folder, not a file");
  std::ifstream file(path, std::ios::binary);
  std::string piece(1 << 16, '\0');
  while (file) {
    file.read(piece.data(), std::ssize(piece));
    take(std::string_view(piece).substr(0, file.gcount()));
  }
  if (!file.eof()) {
    throw InputError(fmt::format("cannot read {}: {}", path.string(), strerror(errno)));
  }
}

std::string readFile(const fs::path& path, std::size_t mostBytes) {
  const auto limit = [&](std::uintmax_t bytes) {
    if (bytes <= mostBytes) return;
    throw InputError(
        fmt::format("{} is too large: the limit is {} bytes", path.string(), mostBytes));
  };
  if (std::error_code unknown; is_regular_file(path, unknown)) limit(file_size(path));
  std::string text;
  readPieces(path, [&](std::string_view piece) {
    limit(text.size() + piece.size());
    text += piece;
  });
  return text;
}

bool isWithin(const fs::path& path, const fs::path& folder) {
  return *destinationOf(path).lexically_relative(destinationOf(folder)).begin() != "..";
}

bool isSameFile(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  return fs::equivalent(a, b, ignored);
}

fs::path pathInside(const fs::path& folder, const std::string& name) {
  fs::path path = folder / name;
  if (!isWithin(path, folder)) {
    throw InputError(fmt::format("{} leads outside {}", name, folder.string()));
  }
  if (fs::is_other(path)) throw InputError(path.string() + " is a pipe or a device, not a file");
  return path;
}

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  std::error_code ignored;  // `open` reports whatever matters.
  if (!path_.has_filename() || fs::is_directory(path_, ignored)) {
    throw InputError(fmt::format("cannot write {}: it is a folder", path_.string()));
  }
  if (isStream(path_)) {  // It is never replaced.
    // Opened anew, it would have an offset of its own, and later output would land on top of it.
    descriptor_ = isSameFile(path_, "/dev/stdout")
                      ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                      : open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  } else {
    destination_ = destinationOf(path_);
    const fs::path folder = destination_.parent_path();
    fs::create_directories(folder, ignored);
    staging_ = folder / fmt::format(".ulpine-{:08x}.part", std::random_device()());
    descriptor_ = open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    nameless_ = descriptor_ >= 0;
    if (!nameless_) {
      descriptor_ = open(staging_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    }
  }
  if (descriptor_ < 0) fail();
}

AtomicFile::~AtomicFile() {
  close(descriptor_);
  unlink(staging_.c_str());
}

void AtomicFile::write(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor_, bytes.data(), bytes.size());
    if (written < 0) fail();
    bytes = bytes.subspan(written);
  }
}

void AtomicFile::commit() {
  if (staging_.empty()) return;
  // So that a power cut cannot trade an earlier file for an empty one. A suite's thousands of new
  // files do without, since one that is cut short fails its hash or its header.
  if (access(destination_.c_str(), F_OK) == 0 && fsync(descriptor_) != 0) fail();
  const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
  const auto linkAs = [&](const fs::path& name) {
    return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  };
  if (nameless_ && linkAs(destination_))
    return;  // Only a replacement needs a name of its own first.
  if (nameless_ && !linkAs(staging_)) fail();
  if (rename(staging_.c_str(), destination_.c_str()) != 0) fail();
}

void AtomicFile::fail() const {
  throw InputError(fmt::format("cannot write {}: {}", path_.string(), strerror(errno)));
}

void writeFile(const fs::path& path, std::string_view text) {
  AtomicFile file(path);
  file.write(text);
  file.commit();
}

}  // namespace ulpine
