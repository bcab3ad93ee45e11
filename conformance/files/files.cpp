#include "conformance/files/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <random>

#include "conformance/errors.h"

namespace ulpine {
namespace fs = std::filesystem;
namespace {

/// A pipe, a device, or a name for a descriptor: /dev/stdout may well lead to an ordinary file.
bool isStream(const fs::path& path) {
  std::error_code ignored;
  if (!fs::is_symlink(path, ignored)) return fs::is_other(path, ignored);
  const std::string folder = fs::canonical(fs::absolute(path).parent_path(), ignored);
  return fs::is_other(path, ignored) || folder == "/dev" || folder.starts_with("/proc/");
}

}  // namespace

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

fs::path pathInside(const fs::path& folder, const std::string& name) {
  fs::path path = folder / name;
  const auto resolved = [](const fs::path& any) { return fs::weakly_canonical(fs::absolute(any)); };
  const fs::path relative = resolved(path).lexically_relative(resolved(folder));
  if (relative.empty() || *relative.begin() == "..") {
    throw InputError(fmt::format("{} leads outside {}", name, folder.string()));
  }
  if (fs::is_other(path)) throw InputError(path.string() + " is a pipe or a device, not a file");
  return path;
}

AtomicFile::AtomicFile(fs::path path) : path_(std::move(path)) {
  std::error_code ignored;  // `open` reports whatever matters.
  if (fs::is_directory(path_, ignored)) {
    throw InputError(fmt::format("cannot write {}: it is a folder", path_.string()));
  }
  if (isStream(path_)) {  // It is never replaced.
    // Opened anew, it would have an offset of its own, and later output would land on top of it.
    descriptor_ = fs::equivalent(path_, "/dev/stdout", ignored)
                      ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                      : open(path_.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  } else {
    const fs::path folder = fs::absolute(path_).parent_path();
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
  if (access(path_.c_str(), F_OK) == 0 && fsync(descriptor_) != 0) fail();
  const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
  const auto linkAs = [&](const fs::path& name) {
    return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  };
  if (nameless_ && linkAs(path_)) return;  // Only a replacement needs a name of its own first.
  if (nameless_ && !linkAs(staging_)) fail();
  if (rename(staging_.c_str(), path_.c_str()) != 0) fail();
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
