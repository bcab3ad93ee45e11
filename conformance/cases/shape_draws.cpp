#include "conformance/cases/shape_draws.h"

#include <array>
#include <bit>
#include <utility>

namespace ulpine {
namespace {

using Block = std::array<std::uint64_t, 4>;

/// Threefish-256, of the Skein 1.3 specification, with the tweak (13, 37).
Block encrypt(const Block& key, Block x) {
  constexpr unsigned rounds = 72;
  constexpr int rotations[8][2] = {{14, 16}, {52, 57}, {23, 40}, {5, 37},
                                   {25, 33}, {46, 12}, {58, 22}, {32, 32}};
  constexpr std::uint64_t tweak[] = {13, 37, 13 ^ 37}, parity = 0x1bd11bdaa9fc1a22;
  const std::array words{key[0], key[1], key[2], key[3],
                         key[0] ^ key[1] ^ key[2] ^ key[3] ^ parity};
  const auto addSubkey = [&](unsigned s) {
    const Block extra{0, tweak[s % 3], tweak[(s + 1) % 3], s};
    for (unsigned i = 0; i < 4; ++i) x[i] += words[(s + i) % 5] + extra[i];
  };
  for (unsigned round = 0; round < rounds; ++round) {
    if (round % 4 == 0) addSubkey(round / 4);
    for (unsigned pair = 0; pair < 2; ++pair) {
      x[2 * pair] += x[2 * pair + 1];
      x[2 * pair + 1] = std::rotl(x[2 * pair + 1], rotations[round % 8][pair]) ^ x[2 * pair];
    }
    std::swap(x[1], x[3]);
  }
  addSubkey(rounds / 4);
  return x;
}

}  // namespace

std::size_t ShapeDraws::below(std::size_t count) {
  Block key{seed_, seed_, seed_, seed_};
  std::uint64_t path = std::uint64_t(1) << (attempt_ - 1);
  // A path that has filled its word becomes the key of the rest.
  if (depth_ >= 64) key = encrypt(key, {std::exchange(path, 0)});
  path |= std::uint64_t(1) << (depth_++ % 64);
  return encrypt(key, {path})[0] % count;
}

}  // namespace ulpine
