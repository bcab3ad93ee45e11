#include "tools/bench/limits.h"

#include <sys/mman.h>
#include <algorithm>
#include <atomic>

#include "reference/targets.h"
#include "reference/threads/threads.h"
#include "tools/bench/contender.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tools/bench/limits.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ulpine::bench::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Adds outer products to a tile of sums that fills three quarters of the registers, and leaves
/// room for the factors. That hides every latency, and needs few loads, all from the nearest cache.
/// Gives how many operations it did, in a millisecond or two.
template <class T, bool fused>
double addOuterProducts() {
  constexpr bool manyRegisters = HWY_TARGET <= HWY_AVX3 || HWY_ARCH_ARM_A64;
  constexpr int rows = manyRegisters ? 8 : 6, columns = manyRegisters ? 3 : 2;
  constexpr int passes = 1 << 13, steps = 64;
  const hn::ScalableTag<T> d;
  const size_t lanes = hn::Lanes(d);
  volatile T opaque = 1;  // The compiler may neither know the factors nor drop the result.
  HWY_ALIGN T factors[(rows + columns + steps) * hn::MaxLanes(d)];
  for (T& factor : factors) factor = opaque;

  hn::Vec<hn::ScalableTag<T>> sums[rows * columns];
#pragma GCC unroll 24
  for (auto& sum : sums) sum = hn::Zero(d);
  for (int pass = 0; pass < passes; ++pass) {
    for (const T* at = factors; at != factors + steps * lanes; at += lanes) {
#pragma GCC unroll 24
      for (int i = 0; i < rows * columns; ++i) {
        const auto a = hn::Set(d, at[i / columns]);
        const auto b = hn::Load(d, at + (rows + i % columns) * lanes);
        sums[i] = fused ? hn::MulAdd(a, b, sums[i]) : hn::Add(sums[i], hn::Mul(a, b));
      }
    }
  }
#pragma GCC unroll 24
  for (const auto& sum : sums) opaque = hn::GetLane(hn::SumOfLanes(d, sum));
  return 2.0 * passes * steps * rows * columns * lanes;
}

double saturate(Limit limit) {
  if (limit == Limit::fusedF32) return addOuterProducts<float, true>();
  if (limit == Limit::fusedF64) return addOuterProducts<double, true>();
  return addOuterProducts<double, false>();
}

/// Reads `x` as `streams` runs side by side. CPUs differ in how many they fetch best.
template <size_t streams>
void readStreams(const float* x, size_t count) {
  const hn::ScalableTag<float> d;
  const size_t length = count / streams;
  auto seen = hn::Zero(d);
  for (size_t i = 0; i < length; i += hn::Lanes(d)) {
    auto group = hn::Load(d, x + i);
#pragma GCC unroll 8
    for (size_t s = 1; s < streams; ++s) group = hn::Or(group, hn::Load(d, x + s * length + i));
    seen = hn::Or(seen, group);
  }
  [[maybe_unused]] const volatile float opaque = hn::GetLane(hn::SumOfLanes(d, seen));
}

void readAll(const float* x, size_t count, int variant) {
  constexpr void (*variants[])(const float*, size_t){readStreams<1>, readStreams<4>,
                                                     readStreams<8>};
  variants[variant](x, count);
}

}  // namespace
}  // namespace ulpine::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulpine::bench {

HWY_EXPORT(saturate);
HWY_EXPORT(readAll);

double Limits::measure(Limit limit) {
  if (limit == Limit::memory) return measureMemory();
  std::atomic<double> operations;
  const auto run = [&] {
    operations = 0;
    reference::parallelFor(reference::threadCount(), [&](std::size_t) {
      operations += HWY_DYNAMIC_DISPATCH(saturate)(limit);
    });
  };
  const double seconds = bestSeconds(run, {.calls = 3, .seconds = 0.01});
  return operations / seconds;
}

// About as many bytes as GPT-2 124M has in f32, so that caches help the two alike.
double Limits::measureMemory() {
  constexpr std::size_t hugePage = 2 << 20, pieces = 256, bytes = pieces * hugePage;
  constexpr std::size_t piece = hugePage / sizeof(float);
  if (!memory_) {
    constexpr std::align_val_t alignment{hugePage};
    memory_.reset(new (alignment) float[pieces * piece],
                  [](float* floats) { operator delete[](floats, alignment); });
    madvise(memory_.get(), bytes, MADV_HUGEPAGE);
    std::fill_n(memory_.get(), pieces * piece, 1.0f);
  }
  int variant = 0;
  const auto run = [&] {
    reference::parallelFor(pieces, [&](std::size_t i) {
      HWY_DYNAMIC_DISPATCH(readAll)(memory_.get() + i * piece, piece, variant);
    });
    ++variant;
  };
  return bytes / bestSeconds(run, {.calls = 3});
}

}  // namespace ulpine::bench
#endif
