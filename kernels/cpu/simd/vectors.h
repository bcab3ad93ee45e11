// The vectors of the one Highway target that this translation unit is compiled for.
#pragma once

#include <hwy/highway.h>
#include <algorithm>
#include <cstdint>
#include <limits>

#include "kernels/cpu/kernel.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<float> f32;
inline constexpr hn::ScalableTag<std::int32_t> i32;
inline constexpr hn::ScalableTag<double> f64;
using Vec = hn::Vec<hn::ScalableTag<float>>;
using IntVec = hn::Vec<hn::ScalableTag<std::int32_t>>;
using DoubleVec = hn::Vec<hn::ScalableTag<double>>;

static_assert(!HWY_HAVE_SCALABLE, "Tiles are arrays of vectors, which need a known size.");
inline constexpr Size lanes = hn::MaxLanes(f32);
inline constexpr float infinity = std::numeric_limits<float>::infinity();

HWY_INLINE Vec splat(float value) { return hn::Set(f32, value); }
HWY_INLINE Vec load(const float* from) { return hn::LoadU(f32, from); }
HWY_INLINE void store(Vec value, float* to) { hn::StoreU(value, f32, to); }

/// Reads fewer than `lanes` floats, and nothing beyond them.
HWY_NOINLINE inline Vec loadFirst(const float* from, Size count, float padding) {
  float padded[lanes];
  store(splat(padding), padded);
  std::copy_n(from, count, padded);
  return load(padded);
}

HWY_NOINLINE inline void storeFirst(Vec value, float* to, Size count) {
  float whole[lanes];
  store(value, whole);
  std::copy_n(whole, count, to);
}

/// y[i] = f(x[i]...) for i < count. `y` may be one of the `x`.
HWY_INLINE void transform(Size count, auto f, float* y, const auto*... x) {
  const Size whole = count - count % lanes;
  for (Size i = 0; i < whole; i += lanes) store(f(load(x + i)...), y + i);
  if (whole == count) return;
  storeFirst(f(loadFirst(x + whole, count - whole, 0)...), y + whole, count - whole);
}

/// y = a + b
HWY_INLINE void addRows(const float* a, const float* b, float* y, Size count) {
  const auto f = [](Vec a, Vec b) HWY_ATTR {
    return a + b;
  };
  transform(count, f, y, a, b);
}

/// y = x·factor
inline void multiplyRow(const float* x, float factor, float* y, Size count) {
  const auto f = [=](Vec x) HWY_ATTR {
    return x * splat(factor);
  };
  transform(count, f, y, x);
}

/// y += x·factor
inline void addMultiple(const float* x, float factor, float* y, Size count) {
  const auto f = [=](Vec x, Vec y) HWY_ATTR {
    return hn::MulAdd(x, splat(factor), y);
  };
  transform(count, f, y, x, y);
}

/// c₀ + x·(c₁ + x·(…)), by Horner's rule.
template <class V>
HWY_INLINE V polynomial(V x, auto constant, auto... higher) {
  const V first = hn::Set(hn::DFromV<V>(), constant);
  if constexpr (sizeof...(higher) == 0) {
    return first;
  } else {
    return hn::MulAdd(polynomial(x, higher...), x, first);
  }
}

/// f(x...) evaluated in binary64 and rounded once.
HWY_INLINE Vec inDouble(auto f, auto... x) {
#if HWY_TARGET == HWY_SCALAR
  return hn::DemoteTo(f32, f(hn::PromoteTo(f64, x)...));
#else
  const hn::Half<hn::ScalableTag<float>> half;
  return hn::Combine(f32, hn::DemoteTo(half, f(hn::PromoteTo(f64, hn::UpperHalf(half, x))...)),
                     hn::DemoteTo(half, f(hn::PromoteTo(f64, hn::LowerHalf(half, x))...)));
#endif
}

/// Both keep a NaN, which `Min` and `Max` do on some targets only.
HWY_INLINE Vec atLeast(Vec x, float low) { return hn::IfThenElse(x < splat(low), splat(low), x); }
HWY_INLINE Vec atMost(Vec x, float high) { return hn::IfThenElse(x > splat(high), splat(high), x); }

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
