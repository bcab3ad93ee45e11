#include "tools/bench/peaks.h"

#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tools/bench/peaks.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ulpine::bench::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Independent chains, enough to hide every latency and few enough to stay in registers. Unfused,
/// half of them multiply and half add.
template <class T, bool fused>
HWY_INLINE double runChains(auto... chains) {
  constexpr int steps = 1 << 19;
  const hn::ScalableTag<T> d;
  volatile T opaque = 1;  // The compiler may neither know the operand nor drop the result.
  const auto one = hn::Set(d, T(opaque));
  for (int step = 0; step < steps; ++step) {
    if constexpr (fused) {
      ((chains = hn::MulAdd(one, one, chains)), ...);
    } else {
      int index = 0;
      ((chains = index++ % 2 == 0 ? hn::Mul(chains, one) : hn::Add(chains, one)), ...);
    }
  }
  opaque = (hn::GetLane(hn::SumOfLanes(d, chains)) + ...);
  return double(steps) * sizeof...(chains) * hn::Lanes(d) * (fused ? 2 : 1);
}

template <class T, bool fused, int... starts>
double runFrom(std::integer_sequence<int, starts...>) {
  return runChains<T, fused>(hn::Set(hn::ScalableTag<T>(), T(starts + 2))...);
}

double saturateOnTarget(Arithmetic arithmetic) {
  constexpr int registers = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64 ? 32 : 16;
  const std::make_integer_sequence<int, registers - 2> chains{};
  if (arithmetic == Arithmetic::fusedF32) return runFrom<float, true>(chains);
  if (arithmetic == Arithmetic::fusedF64) return runFrom<double, true>(chains);
  return runFrom<double, false>(chains);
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
