#include "reference/math/trigonometry.h"

#include <cmath>
#include <cstdint>
#include <numbers>

#include "reference/math/series.h"

namespace ulpine::reference::math {

namespace {

using Word = std::uint64_t;
using Wide = __uint128_t;

/// 2/π in binary: 64 bits before the point and 1,216 after it.
constexpr std::array<Word, 20> twoOverPi{
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
    0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab};

Word bitsOfTwoOverPi(int first) {
  const Wide pair = Wide{twoOverPi[first / 64]} << 64 | twoOverPi[first / 64 + 1];
  return Word(pair >> (64 - first % 64));
}

/// angle·2/π modulo 4, with 126 bits after the point, for an angle above ½ (Payne and Hanek). The
/// angle is an integer times a power of two, so the bits of 2/π before a certain place add only
/// whole turns. No double is nearer than 2⁻⁶² to a quarter turn, which leaves 64 good bits.
Wide quarterTurns(double angle) {
  int exponent = 0;
  const Wide mantissa = Word(std::frexp(angle, &exponent) * 0x1p53);
  const int first = exponent - 53 + 62;
  return (mantissa * bitsOfTwoOverPi(first) << 64) + mantissa * bitsOfTwoOverPi(first + 64) +
         (mantissa * bitsOfTwoOverPi(first + 128) >> 64);
}

/// For |r| ≤ π/4.
SinCos bySeries(double r) {
  static constexpr auto odd = coefficients<8>([](auto k) { return 1 / factorial(2 * k + 3); });
  static constexpr auto even = coefficients<9>([](auto k) { return 1 / factorial(2 * k + 2); });
  const double z = -r * r;
  return {r + r * z * polynomial(odd, z), 1 + z * polynomial(even, z)};
}

}  // namespace

SinCos sinCos(double angle) {
  if (!std::isfinite(angle)) return {angle * 0, angle * 0};
  if (std::signbit(angle)) {
    const SinCos mirrored = sinCos(-angle);
    return {-mirrored.sin, mirrored.cos};
  }
  if (angle <= std::numbers::pi / 4) return bySeries(angle);
  const Wide turns = quarterTurns(angle);
  // Read as signed, the fraction is the distance from the nearest quarter turn.
  const double fraction = double(__int128_t(turns << 2)) * 0x1p-128;
  const auto [s, c] = bySeries(fraction * (std::numbers::pi / 2));
  switch (int((turns + (Wide{1} << 125)) >> 126)) {
    case 0: return {s, c};
    case 1: return {c, -s};
    case 2: return {-s, -c};
    default: return {-c, s};
  }
}

}  // namespace ulpine::reference::math
