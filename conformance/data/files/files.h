// Reading a file whole, and writing one so that it is either whole or absent.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace ulpine {

/// Throws InputError, with the path and the system's reason, or as soon as the file or pipe is seen
/// to hold more than `mostBytes`.
std::string readFile(const std::filesystem::path& path, std::size_t mostBytes = SIZE_MAX);
/// The same in order, a piece at a time, for a file that may not fit in memory.
void readPieces(const std::filesystem::path& path,
                const std::function<void(std::string_view)>& take);

/// `folder`/`name`, which need not exist. Throws InputError if it leads outside the folder, by `..`
/// or by a symbolic link, or is a pipe or a device.
std::filesystem::path pathInside(const std::filesystem::path& folder, const std::string& name);

/// Whether `path` is `folder` or lies under it, once symbolic links are followed.
bool isWithin(const std::filesystem::path& path, const std::filesystem::path& folder);

/// Whether both exist, and are one.
bool isSameFile(const std::filesystem::path& a, const std::filesystem::path& b);

/// A pipe, a device, or a name for a descriptor: /dev/stdout may well lead to an ordinary file.
bool isStream(const std::filesystem::path& path);

/// Where `path` leads, whether or not anything is there yet: its absolute name, with no symbolic
/// link. Throws InputError.
std::filesystem::path destinationOf(const std::filesystem::path& path);

/// A file that takes its name only at `commit`. Until then it has no name at all where the file
/// system allows, so a writer that is killed leaves nothing behind and harms no earlier file.
/// Missing parent folders are made, and a symbolic link is written through. Every failure throws
/// InputError.
class AtomicFile {
 public:
  explicit AtomicFile(std::filesystem::path path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void write(std::span<const std::byte> bytes);
  void write(std::string_view text) { write(std::as_bytes(std::span(text))); }
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_, destination_, staging_;
  int descriptor_ = -1;
  bool nameless_ = false;
};

void writeFile(const std::filesystem::path& path, std::string_view text);

}  // namespace ulpine
