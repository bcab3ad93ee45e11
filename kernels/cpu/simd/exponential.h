// The exponential, and the functions that are made of it. None needs a fused multiply-add.
#pragma once

#include "kernels/cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

/// mantissa·2^exponent. A product that is formed on the mantissa does not underflow early.
struct Scaled {
  Vec mantissa;
  IntVec exponent;
};

/// For exponents from −126 to 127.
HWY_INLINE Vec powerOfTwo(IntVec exponent) {
  return hn::BitCast(f32, hn::ShiftLeft<23>(exponent + hn::Set(i32, 127)));
}

/// x·2^exponent in two steps, so that the result can overflow or be subnormal.
HWY_INLINE Vec scaleBy(Vec x, IntVec exponent) {
  const IntVec half = hn::ShiftRight<1>(exponent);
  return x * powerOfTwo(half) * powerOfTwo(exponent - half);
}

/// exp(x + low) for |x| ≤ 170, where `low` is at most a few ULP of x.
///
/// With n the integer nearest x/ln 2 and r = x − n·ln 2, exp x = 2ⁿ·(1 + r + r²·P(r)). P is a
/// minimax fit that leaves a relative error of 2⁻³³ on |r| ≤ 0.3467. The head of ln 2 has 15 bits,
/// so the head of r is exact; it is added after every smaller term.
HWY_INLINE Scaled scaledExp(Vec x, Vec low) {
  const Vec shift = splat(0x1.8p23f);  // Floats of this size are the integers.
  const Vec shifted = hn::MulAdd(x, splat(1.44269502f), shift);
  const Vec n = shifted - shift;
  const Vec head = hn::NegMulAdd(n, splat(0x1.62e4p-1f), x);
  const Vec tail = hn::NegMulAdd(n, splat(1.42860677e-6f), low);
  const Vec r = head + tail;
  const Vec p = polynomial(r, 0.5f, 0.166666657f, 0.041666463f, 0.00833357126f, 0.0013935084f,
                           0.00019739462f);
  return {splat(1) + (head + hn::MulAdd(r * r, p, tail)),
          hn::BitCast(i32, shifted) - hn::BitCast(i32, shift)};
}

HWY_INLINE Scaled scaledExp(Vec x) { return scaledExp(x, hn::Zero(f32)); }

/// exp x for x ≤ 0, and 0 below 2⁻¹²⁵: a subnormal weight would count for nothing, and is slow.
HWY_INLINE Vec expOfNonPositive(Vec x) {
  const Scaled e = scaledExp(x);
  return hn::IfThenZeroElse(x < splat(-86.6f), e.mantissa * powerOfTwo(e.exponent));
}

/// factor/(1 + exp(−x)), given e = exp(−|x|). For x < 0 that is factor·e/(1 + e), so nothing
/// overflows or cancels.
HWY_INLINE Vec timesLogistic(Vec factor, Vec x, Scaled e) {
  const Vec denominator =
      splat(1) + e.mantissa * powerOfTwo(hn::Max(e.exponent, hn::Set(i32, -64)));
  const auto negative = x < hn::Zero(f32);
  const Vec numerator = hn::IfThenElse(negative, factor * e.mantissa, factor);
  return scaleBy(numerator / denominator,
                 hn::IfThenElseZero(hn::RebindMask(i32, negative), e.exponent));
}

/// Past this, |x|·exp(−|x|) rounds to zero.
inline constexpr float logisticLimit = 110;

HWY_INLINE Scaled expOfMinusMagnitude(Vec x) {
  return scaledExp(hn::Neg(atMost(hn::Abs(x), logisticLimit)));
}

HWY_INLINE Vec siluOf(Vec x) {
  return timesLogistic(atLeast(x, -logisticLimit), x, expOfMinusMagnitude(x));
}

/// The derivative of x·σ(w(x)), which is σ(w)·(1 + x·w′·σ(−w)). w has the sign of x, and
/// e = exp(−|w|).
HWY_INLINE Vec gatedSlope(Vec xTimesSlope, Scaled e) {
  const Vec complement = timesLogistic(xTimesSlope, hn::Neg(xTimesSlope), e);
  return timesLogistic(splat(1) + complement, xTimesSlope, e);
}

/// An odd minimax polynomial below 5/8, with a relative error of 4.6e-9; above it 1 − 2e/(1 + e),
/// where e = exp(−2|x|).
HWY_INLINE Vec tanhOf(Vec x) {
  const Vec a = hn::Abs(x), square = a * a;
  const Vec p = polynomial(square, -0.333332807f, 0.133314058f, -0.0537365153f, 0.0206281673f,
                           -0.0056922962f);
  const Vec small = hn::MulAdd(a * square, p, a);
  const Vec e = expOfNonPositive(a * splat(-2));
  const Vec large = splat(1) - (e + e) / (splat(1) + e);
  return hn::CopySignToAbs(hn::IfThenElse(a < splat(0.625f), small, large), x);
}

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
