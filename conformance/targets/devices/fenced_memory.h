// Host memory between two unreadable regions, so that a stray access stops the process.
#pragma once

#include <cstddef>

#include "conformance/targets/devices/device.h"

namespace ulpine {

class FencedMemory {
 public:
  /// The memory ends at the second region for Fence::after, and otherwise starts at the first.
  /// Throws Unavailable if the system has too little.
  FencedMemory(std::size_t bytes, Fence fence);
  FencedMemory(const FencedMemory&) = delete;
  FencedMemory& operator=(const FencedMemory&) = delete;
  ~FencedMemory();

  std::byte* data() const { return data_; }

 private:
  std::byte* mapping_;
  std::size_t mappedBytes_;
  std::byte* data_;
};

}  // namespace ulpine
