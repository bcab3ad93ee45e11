// The random numbers behind shapes. They are those of RapidCheck's splittable generator, which the
// judge cannot link: Debian builds it for programs only, and not for shared libraries.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ulpine {

/// A number is the encryption, under the seed, of its path in a binary tree (Claessen and Pałka,
/// 2013). The path turns right once for the attempt, and once for the draw.
class ShapeDraws {
 public:
  /// `attempt` is from 1 to 64, and there are at most 64 draws.
  ShapeDraws(std::uint64_t seed, unsigned attempt)
      : seed_(seed), attempt_(attempt), depth_(attempt) {}

  std::size_t below(std::size_t count);

 private:
  std::uint64_t seed_;
  unsigned attempt_, depth_;
};

}  // namespace ulpine
