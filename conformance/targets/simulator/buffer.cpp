#include "conformance/targets/simulator/buffer.h"

#include <algorithm>
#include <numeric>

#include "conformance/data/bytes.h"

namespace ulpine::simulator {

void Buffer::upload(std::size_t offset, std::span<const std::byte> from) {
  copyBytes(from, bytes.data() + offset);
  std::fill_n(undefined.data() + offset, from.size(), 0);
}

std::optional<Finding> Buffer::download(std::size_t offset, std::span<std::byte> to) const {
  std::copy_n(bytes.data() + offset, to.size(), to.data());
  const auto bits = std::span(undefined).subspan(offset, to.size());
  if (std::accumulate(bits.begin(), bits.end(), 0, std::bit_or()) == 0) return std::nullopt;
  return stain.value_or(Finding{"undefined-value", "", "an output is never written"});
}

void Buffer::forget(std::size_t offset, std::size_t size) {
  std::fill_n(undefined.data() + offset, size, 0xff);
  stain.reset();
}

}  // namespace ulpine::simulator
