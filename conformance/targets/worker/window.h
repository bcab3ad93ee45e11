// Memory that the judge and a worker both map, through which tensors pass in either direction.
// Only copies of uploads and downloads go there: a kernel works on its device's own buffers, behind
// their fences, and the judge reads nothing in place.
#pragma once

#include <cstddef>
#include <span>

namespace ulpine {

class Window {
 public:
  /// Small enough to stay in a last-level cache. Longer transfers go in pieces.
  static constexpr std::size_t bytes = std::size_t(4) << 20;

  /// Maps an empty MemoryFile, or one that the other side has mapped. Throws Unavailable.
  explicit Window(int descriptor);
  Window(const Window&) = delete;
  Window& operator=(const Window&) = delete;
  ~Window();

  /// Throws std::out_of_range unless all `count` bytes from `offset` on are inside.
  std::byte* at(std::size_t offset, std::size_t count) const;

 private:
  std::byte* data_;
};

}  // namespace ulpine
