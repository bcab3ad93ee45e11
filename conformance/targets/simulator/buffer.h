// Memory that knows which of its bits are defined.
#pragma once

#include <span>

#include "conformance/targets/devices/observations.h"

namespace ulpine::simulator {

struct Buffer {
  /// All of it undefined.
  explicit Buffer(std::size_t size) : bytes(size, std::byte(0xff)), undefined(size, 0xff) {}

  void upload(std::size_t offset, std::span<const std::byte> from);
  /// Gives a finding if any of those bits is undefined: the host is where an output ends up.
  std::optional<Finding> download(std::size_t offset, std::span<std::byte> to) const;
  /// Makes a stretch undefined again.
  void forget(std::size_t offset, std::size_t size);

  std::vector<std::byte> bytes;
  /// A bit for each bit of `bytes`.
  std::vector<std::uint8_t> undefined;
  /// Where the first undefined value that a dispatch left here came from.
  std::optional<Finding> stain;
};

}  // namespace ulpine::simulator
