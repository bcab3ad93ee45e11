// Loads and stores of f16 and bf16 around f32 arithmetic. Stores round to nearest, ties to even.
//
// Highway 1.0.3 truncates to bf16 on every target, and where f16 has no instructions it truncates
// to that too and knows no infinity or NaN. Those conversions are therefore written out here.
#pragma once

#include "kernels/cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline constexpr hn::Rebind<std::uint16_t, hn::ScalableTag<float>> u16;
using Bits16 = hn::Vec<hn::Rebind<std::uint16_t, hn::ScalableTag<float>>>;

HWY_INLINE IntVec integers(std::int32_t value) { return hn::Set(i32, value); }

/// Drops the low `dropped` bits of a magnitude. A carry runs on into the exponent, up to infinity.
template <int dropped>
HWY_INLINE IntVec roundOff(IntVec magnitude) {
  const IntVec odd = hn::ShiftRight<dropped>(magnitude) & integers(1);
  return hn::ShiftRight<dropped>(magnitude + integers((1 << (dropped - 1)) - 1) + odd);
}

/// The 16 bits with the sign of `x` and the given magnitude, or `quietNan` where `x` is NaN.
HWY_INLINE Bits16 assemble(Vec x, IntVec magnitude, std::int32_t quietNan) {
  const IntVec sign = hn::ShiftRight<16>(hn::BitCast(i32, x)) & integers(0x8000);
  const auto isNan = hn::RebindMask(i32, hn::IsNaN(x));
  return hn::DemoteTo(u16, sign | hn::IfThenElse(isNan, integers(quietNan), magnitude));
}

HWY_INLINE Vec fromBf16(Bits16 bits) {
  return hn::BitCast(f32, hn::ShiftLeft<16>(hn::PromoteTo(i32, bits)));
}

HWY_INLINE Bits16 toBf16(Vec x) {
  return assemble(x, roundOff<16>(hn::BitCast(i32, hn::Abs(x))), 0x7FC0);
}

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_SSE4

/// The difference between the exponent biases of f32 and f16, in f32's exponent field.
inline constexpr std::int32_t rebias = (127 - 15) << 23;

HWY_INLINE Vec fromF16(Bits16 bits) {
  const IntVec wide = hn::PromoteTo(i32, bits);
  const IntVec magnitude = wide & integers(0x7FFF);
  const IntVec normal = hn::ShiftLeft<13>(magnitude) + integers(rebias);
  const IntVec subnormal = hn::BitCast(i32, hn::ConvertTo(f32, magnitude) * splat(0x1p-24f));
  const IntVec finite = hn::IfThenElse(magnitude < integers(0x0400), subnormal, normal);
  const IntVec any =
      hn::IfThenElse(magnitude < integers(0x7C00), finite, normal + integers(rebias));
  return hn::BitCast(f32, any | hn::ShiftLeft<16>(wide ^ magnitude));
}

HWY_INLINE Bits16 toF16(Vec x) {
  const Vec magnitude = hn::Min(hn::Abs(x), splat(65536));
  const IntVec normal = roundOff<13>(hn::BitCast(i32, magnitude) - integers(rebias));
  // Just above 1/2, floats are as far apart as f16's subnormals, so the addition does the rounding.
  const IntVec subnormal =
      hn::BitCast(i32, magnitude + splat(0.5f)) - hn::BitCast(i32, splat(0.5f));
  const auto isSubnormal = hn::RebindMask(i32, magnitude < splat(0x1p-14f));
  return assemble(x, hn::IfThenElse(isSubnormal, subnormal, normal), 0x7E00);
}

#else

inline constexpr hn::Rebind<hwy::float16_t, hn::ScalableTag<float>> f16;

HWY_INLINE Vec fromF16(Bits16 bits) { return hn::PromoteTo(f32, hn::BitCast(f16, bits)); }
HWY_INLINE Bits16 toF16(Vec x) { return hn::BitCast(u16, hn::DemoteTo(f16, x)); }

#endif

/// Calls `convert(from, to)` on each vector's worth, and on a padded copy of what is left.
template <class From, class To>
HWY_INLINE void convertRow(const From* from, To* to, Size count, auto convert) {
  const Size whole = count - count % lanes;
  for (Size i = 0; i < whole; i += lanes) convert(from + i, to + i);
  if (whole == count) return;
  From paddedFrom[lanes] = {};
  To paddedTo[lanes];
  std::copy(from + whole, from + count, paddedFrom);
  convert(paddedFrom, paddedTo);
  std::copy_n(paddedTo, count - whole, to + whole);
}

template <Vec (*widen)(Bits16)>
HWY_NOINLINE void widenRow(const void* x, float* y, Size count) {
  const auto convert = [](const std::uint16_t* from, float* to) HWY_ATTR {
    store(widen(hn::LoadU(u16, from)), to);
  };
  convertRow(static_cast<const std::uint16_t*>(x), y, count, convert);
}

template <Bits16 (*narrow)(Vec)>
void narrowRow(const float* x, void* y, Size count) {
  const auto convert = [](const float* from, std::uint16_t* to) HWY_ATTR {
    hn::StoreU(narrow(load(from)), u16, to);
  };
  convertRow(x, static_cast<std::uint16_t*>(y), count, convert);
}

HWY_INLINE void copyRow(const float* from, float* to, Size count) {
  const auto f = [](Vec x) HWY_ATTR {
    return x;
  };
  transform(count, f, to, from);
}

/// Converts the first `count` elements of `x`, which is exact.
HWY_INLINE void loadRow(const Input& x, float* to, Size count) {
  switch (x.type) {
    case Type::f32: return copyRow(static_cast<const float*>(x.data), to, count);
    case Type::f16: return widenRow<fromF16>(x.data, to, count);
    case Type::bf16: return widenRow<fromBf16>(x.data, to, count);
  }
}

inline void storeRow(const float* from, Output y, Size count) {
  switch (y.type) {
    case Type::f32: return copyRow(from, static_cast<float*>(y.data), count);
    case Type::f16: return narrowRow<toF16>(from, y.data, count);
    case Type::bf16: return narrowRow<toBf16>(from, y.data, count);
  }
}

/// Starts to fetch the first `count` elements of `x`.
HWY_INLINE void prefetch(const Input& x, Size count) {
  constexpr Size cacheLine = 64;
  for (Size at = 0; at < count * bytesOf(x.type); at += cacheLine) {
    __builtin_prefetch(static_cast<const char*>(x.data) + at);
  }
}

/// Shows a stretch of an input as floats. An f32 tensor is read where it lies.
class Reader {
 public:
  explicit Reader(const Input& x) : x(x) {}

  /// Valid until the next call.
  const float* read(Size first, Size count) {
    if (x.type == Type::f32) return static_cast<const float*>(x.data) + first;
    loadRow(x.from(first), converted.reserve(count), count);
    return converted.data();
  }

 private:
  Input x;
  Floats converted;
};

/// Lets a stretch of an output be written as floats. An f32 tensor is written where it lies.
class Writer {
 public:
  explicit Writer(Output y) : y(y) {}

  /// `fill(float*)` writes the `count` elements, and may read back what it has written.
  HWY_INLINE void write(Size first, Size count, auto fill) {
    const bool direct = y.type == Type::f32;
    fill(direct ? static_cast<float*>(y.data) + first : unrounded.reserve(count));
    if (!direct) storeRow(unrounded.data(), y.from(first), count);
  }

 private:
  Output y;
  Floats unrounded;
};

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
