#include "tools/bench/peaks.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tools/bench/peaks.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ulpine::bench::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Adds outer products to a tile of sums that fills three quarters of the registers. That hides
/// every latency, and needs few loads, all from the nearest cache.
template <class T, bool fused>
double addOuterProducts() {
  constexpr int rows = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64 ? 8 : 4, columns = 3;
  constexpr int steps = 1 << 19, variants = 2;
  const hn::ScalableTag<T> d;
  const size_t lanes = hn::Lanes(d);
  volatile T opaque = 1;  // The compiler may neither know the factors nor drop the result.
  HWY_ALIGN T factors[(rows + columns + variants) * hn::MaxLanes(d)];
  for (T& factor : factors) factor = opaque;

  hn::Vec<hn::ScalableTag<T>> sums[rows * columns];
#pragma GCC unroll 24
  for (auto& sum : sums) sum = hn::Zero(d);
  for (int step = 0; step < steps; ++step) {
    const T* left = factors + step % variants * lanes;
    const T* right = left + rows * lanes;
#pragma GCC unroll 24
    for (int i = 0; i < rows * columns; ++i) {
      const auto a = hn::Load(d, left + i / columns * lanes);
      const auto b = hn::Load(d, right + i % columns * lanes);
      sums[i] = fused ? hn::MulAdd(a, b, sums[i]) : hn::Add(sums[i], hn::Mul(a, b));
    }
  }
#pragma GCC unroll 24
  for (const auto& sum : sums) opaque = hn::GetLane(hn::SumOfLanes(d, sum));
  return 2.0 * steps * rows * columns * lanes;
}

double saturateOnTarget(Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::fusedF32) return addOuterProducts<float, true>();
  if (arithmetic == Arithmetic::fusedF64) return addOuterProducts<double, true>();
  return addOuterProducts<double, false>();
}

}  // namespace
}  // namespace ulpine::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulpine::bench {

HWY_EXPORT(saturateOnTarget);

double saturate(Arithmetic arithmetic) {
  return HWY_DYNAMIC_DISPATCH(saturateOnTarget)(arithmetic);
}

}  // namespace ulpine::bench
#endif
