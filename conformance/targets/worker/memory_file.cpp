#include "conformance/targets/worker/memory_file.h"

#include <fcntl.h>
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
  using nlohmann::json;
  const std::string stored = readFile(MemoryFile::pathOf(workerStash));
  json stash = json::from_cbor(stored, /*strict=*/true, /*allow_exceptions=*/false);
  if (!stash.is_object()) stash = json::object();  // It is new, or a worker died as it wrote.
  if (!stash.contains(key)) {
    stash[key] = make();
    std::string encoded;
    json::to_cbor(stash, encoded);
    overwrite(workerStash, encoded);
  }
  return stash[key];
}

void warnOnce(const std::string& text) {
  stashed(text, [&] {
    say("ulpine: " + text + '\n');
    return std::string();
  });
}

}  // namespace ulpine
