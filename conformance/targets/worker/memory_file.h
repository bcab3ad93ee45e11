// Files that live in memory and have no name, so that no way of stopping leaves one behind.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace ulpine {

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view contents = {});
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  /// The path under which a process opens one of its own descriptors.
  static std::string pathOf(int descriptor) {
    return "/proc/self/fd/" + std::to_string(descriptor);
  }

  int descriptor() const { return descriptor_; }
  std::string read() const;

 private:
  int descriptor_;
};

/// The descriptor under which a worker finds the file that it shares with its successors.
inline constexpr int workerStash = 4;
/// And the file behind its Window.
inline constexpr int workerWindow = 5;

/// In a worker: what `make` gave under `key`, here or in an earlier worker of the same device.
std::string stashed(const std::string& key, const std::function<std::string()>& make);

/// In a worker: says `text` on standard error, unless an earlier worker of the same device has.
void warnOnce(const std::string& text);

}  // namespace ulpine
