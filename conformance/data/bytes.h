// libstdc++ 12's range algorithms take std::byte one at a time, which is slow for a tensor.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>

namespace ulpine {

inline bool sameBytes(std::span<const std::byte> a, std::span<const std::byte> b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size()) == 0);
}

inline void copyBytes(std::span<const std::byte> from, std::byte* to) {
  std::copy_n(from.data(), from.size(), to);
}

}  // namespace ulpine
