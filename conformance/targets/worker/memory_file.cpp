#include "conformance/targets/worker/memory_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "conformance/data/errors.h"
#include "conformance/data/files/files.h"
#include "conformance/data/files/text.h"

namespace ulpine {
namespace {

void overwrite(int descriptor, std::string_view contents) {
  std::ofstream file(MemoryFile::pathOf(descriptor), std::ios::binary);
  if (!(file << contents << std::flush))
    throw Unavailable("too little memory for a compiled kernel");
}

/// A target's workers may run side by side.
class LockedStash {
 public:
  LockedStash() : descriptor_(open(MemoryFile::pathOf(workerStash).c_str(), O_RDONLY | O_CLOEXEC)) {
    flock(descriptor_, LOCK_EX);
  }
  LockedStash(const LockedStash&) = delete;
  LockedStash& operator=(const LockedStash&) = delete;
  ~LockedStash() { close(descriptor_); }

  nlohmann::json read() const {
    auto stash = nlohmann::json::from_cbor(readFile(MemoryFile::pathOf(descriptor_)),
                                           /*strict=*/true, /*allow_exceptions=*/false);
    // Or else it is new, or a worker died as it wrote.
    return stash.is_object() ? stash : nlohmann::json::object();
  }

 private:
  int descriptor_;
};

}  // namespace

MemoryFile::MemoryFile(std::string_view contents) {
  const int first = memfd_create("ulpine", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  // Clear of the numbers that a child's descriptors are given.
  descriptor_ = fcntl(first, F_DUPFD_CLOEXEC, workerWindow + 1);
  if (descriptor_ < 0)
    throw Unavailable(std::string("cannot make a file in memory: ") + strerror(errno));
  close(first);
  if (!contents.empty()) overwrite(descriptor_, contents);
}

MemoryFile::~MemoryFile() { close(descriptor_); }

std::string MemoryFile::read() const { return readFile(pathOf(descriptor_)); }

std::string stashed(const std::string& key, const std::function<std::string()>& make) {
  if (const nlohmann::json stash = LockedStash().read(); stash.contains(key)) return stash[key];
  const std::string made = make();
  const LockedStash locked;
  nlohmann::json stash = locked.read();
  stash[key] = made;
  std::string encoded;
  nlohmann::json::to_cbor(stash, encoded);
  overwrite(workerStash, encoded);
  return made;
}

void warnOnce(const std::string& text) {
  stashed(text, [&] {
    say("ulpine: " + text + '\n');
    return std::string();
  });
}

}  // namespace ulpine
