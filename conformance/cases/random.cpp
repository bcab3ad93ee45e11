#include "conformance/cases/random.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace ulpine {

Random::Random(std::uint64_t seed, std::string_view name) : state_(seed) {
  for (const unsigned char letter : name) state_ = word() + letter;
}

double Random::bell() {
  const std::uint64_t first = word(), second = word();
  const std::uint64_t sum =
      (first >> 32) + (first & 0xffffffff) + (second >> 32) + (second & 0xffffffff);
  return (double(sum) * 0x1p-32 - 2) * 1.7320508075688772;
}

double Random::logUniform(double low, double high) {
  // Positive numbers are ordered like their bits, and each binade has as many.
  const auto from = std::bit_cast<std::uint64_t>(low), to = std::bit_cast<std::uint64_t>(high);
  return std::bit_cast<double>(from + below(to - from + 1));
}

double Random::powerOfTwo(int low, int high) {
  return std::ldexp(1.0, low + int(below(high - low + 1)));
}

std::size_t Random::tellingIndex(std::size_t count) {
  const std::size_t tile = std::size_t(2) << below(std::bit_width(count));
  switch (below(8)) {
    case 0: return 0;
    case 1:
    case 2: return count - 1;
    case 3: return (count - 1) / tile * tile;  // The first of the last tile.
    case 4: {                                  // Either side of any tile's edge.
      const std::size_t edge = below(count) / tile * tile;
      return edge - std::min<std::size_t>(edge, below(2));
    }
    default: return below(count);
  }
}

}  // namespace ulpine
