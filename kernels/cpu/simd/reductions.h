// Sums and maxima of a row. The order depends on the row's length alone.
#pragma once

#include "kernels/cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

/// Folds each vector of the rows `x` into one of four accumulators with `step(accumulator, x...)`,
/// so that no step waits for the one before, and joins the four with `merge`.
HWY_INLINE Vec fold(Size count, float identity, auto step, auto merge, const auto*... x) {
  Vec a = splat(identity), b = a, c = a, d = a;
  Size i = 0;
  for (; i + 4 * lanes <= count; i += 4 * lanes) {
    a = step(a, load(x + i)...);
    b = step(b, load(x + i + lanes)...);
    c = step(c, load(x + i + 2 * lanes)...);
    d = step(d, load(x + i + 3 * lanes)...);
  }
  for (; i + lanes <= count; i += lanes) a = step(a, load(x + i)...);
  if (i < count) {
    b = hn::IfThenElse(hn::FirstN(f32, count - i), step(b, loadFirst(x + i, count - i, 0)...), b);
  }
  return merge(merge(a, b), merge(c, d));
}

/// `add(sum, x...)` adds a vector of terms. A long row is summed in blocks, which keeps every chain
/// of additions short.
HWY_INLINE float sumWith(Size count, auto add, const auto*... x) {
  const auto plus = [](Vec a, Vec b) HWY_ATTR {
    return a + b;
  };
  constexpr Size block = 256 * lanes;
  Vec total = hn::Zero(f32);
  for (Size i = 0; i < count; i += block) {
    total = total + fold(std::min(block, count - i), 0, add, plus, (x + i)...);
  }
  return hn::GetLane(hn::SumOfLanes(f32, total));
}

inline float sum(const float* x, Size count) {
  const auto add = [](Vec sum, Vec x) HWY_ATTR {
    return sum + x;
  };
  return sumWith(count, add, x);
}

inline float dot(const float* a, const float* b, Size count) {
  const auto add = [](Vec sum, Vec a, Vec b) HWY_ATTR {
    return hn::MulAdd(a, b, sum);
  };
  return sumWith(count, add, a, b);
}

/// Unspecified if the row holds a NaN.
inline float maximum(const float* x, Size count) {
  const auto larger = [](Vec a, Vec b) HWY_ATTR {
    return hn::Max(a, b);
  };
  return hn::GetLane(hn::MaxOfLanes(f32, fold(count, -infinity, larger, larger, x)));
}

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
