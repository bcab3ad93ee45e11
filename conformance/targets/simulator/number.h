// The scalar types, and how a float's bits become a double and back.
#pragma once

#include <bit>
#include <cstdint>

namespace ulpine::simulator {

/// A scalar of any type. Bits above its width are 0.
using Bits = std::uint64_t;

struct Number {
  enum class Kind : std::uint8_t { integer, ieee, brain };

  /// 1 for a boolean, or else 8, 16, 32 or 64.
  std::uint8_t width = 32;
  Kind kind = Kind::integer;
  /// Whether subnormals count as 0, and whether results round towards 0 and not to nearest.
  bool flushes = false, truncates = false;
  /// Whether division and the built-in functions use the error that Vulkan allows them.
  bool errs = false;

  bool isFloat() const { return kind != Kind::integer; }
  /// In memory.
  unsigned bytes() const { return width == 1 ? 4 : width / 8; }
  Bits mask() const { return ~Bits(0) >> (64 - width); }
  Bits signBit() const { return Bits(1) << (width - 1); }
  std::int64_t withSign(Bits bits) const {
    return std::int64_t(bits << (64 - width)) >> (64 - width);
  }

  double decode(Bits bits) const {
    if (width != 32) return decodeOther(bits);
    return std::bit_cast<float>(flushed(std::uint32_t(bits)));
  }
  Bits encode(double x) const {
    if (width != 32 || truncates) return encodeOther(x);
    return flushed(std::bit_cast<std::uint32_t>(float(x)));
  }
  double rounded(double x) const { return decode(encode(x)); }
  /// The distance between the floats on either side of x.
  double ulp(double x) const;

 private:
  std::uint32_t flushed(std::uint32_t bits) const {
    return flushes && (bits & 0x7f800000) == 0 ? bits & 0x80000000 : bits;
  }
  int fractionBits() const;
  int leastExponent() const;
  double decodeOther(Bits bits) const;
  Bits encodeOther(double x) const;
};

inline constexpr Number boolean{1}, word{32}, doubleWord{64};

/// a + b, with its last bit set if it is inexact. Rounding that again, in either mode, to 51 bits
/// or fewer gives what rounding the exact sum would.
double sumToOdd(double a, double b);

}  // namespace ulpine::simulator
