#include "conformance/targets/devices/fenced_memory.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "conformance/data/errors.h"

namespace ulpine {

FencedMemory::FencedMemory(std::size_t bytes, Fence fence) {
  // Wide enough to catch a read that is whole rows away. It costs address space only.
  constexpr std::size_t fenceBytes = std::size_t(16) << 20;
  const auto page = std::size_t(sysconf(_SC_PAGESIZE));
  const std::size_t usable = (bytes + page - 1) / page * page;
  mappedBytes_ = usable + 2 * fenceBytes;
  void* mapping = mmap(nullptr, mappedBytes_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mapping_ = static_cast<std::byte*>(mapping);
  if (mapping == MAP_FAILED || mprotect(mapping_ + fenceBytes, usable, PROT_READ | PROT_WRITE)) {
    munmap(mapping, mappedBytes_);
    throw Unavailable(fmt::format("too little memory for a buffer of {} bytes", bytes));
  }
  data_ = mapping_ + fenceBytes + (fence == Fence::after ? usable - bytes : 0);
}

FencedMemory::~FencedMemory() { munmap(mapping_, mappedBytes_); }

}  // namespace ulpine
