#include "reference/ordered/elementwise.h"

#include <algorithm>
#include <numeric>
#include <tuple>
#include <type_traits>

#include "reference/spec/elementary.h"
#include "reference/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "reference/ordered/elementwise.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#ifndef ULPINE_ELEMENTWISE_KERNELS
#define ULPINE_ELEMENTWISE_KERNELS
namespace ulpine::reference::ordered {
template <class Real>
struct ElementwiseKernels {
  using Kernel = void (*)(std::span<Real>);
  Kernel exp, gelu, softmax;
};
}  // namespace ulpine::reference::ordered
#endif

HWY_BEFORE_NAMESPACE();
namespace ulpine::reference::ordered::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using namespace constants;

using Doubles = hn::ScalableTag<double>;
/// As many lanes as `Doubles`, since exp goes through binary64 for either type.
template <class Real>
using Tag = hn::Rebind<Real, Doubles>;

/// `reference::exp`, with its integers held as doubles.
HWY_INLINE auto expOf(hn::Vec<Doubles> x) {
  const Doubles d;
  const auto all = [d](double value) HWY_ATTR { return hn::Set(d, value); };
  const auto over = hn::Gt(x, all(expHighest)), under = hn::Lt(x, all(expLowest));
  x = hn::IfThenZeroElse(hn::Or(over, under), x);
  const auto m = hn::Floor(hn::Add(hn::Mul(x, all(log2e)), all(exponentOffset + 0.5)));
  const auto k = hn::Sub(m, all(exponentOffset));
  const auto r = hn::Sub(hn::Sub(x, hn::Mul(k, all(ln2High))), hn::Mul(k, all(ln2Low)));
  auto p = all(expSeries[0]);
#pragma GCC unroll 16
  for (std::size_t i = 1; i < expSeries.size(); ++i) p = hn::Add(all(expSeries[i]), hn::Mul(r, p));
  // Adding 2⁵² leaves a small integer in the lowest bits.
  const auto power = [d, all](auto half) HWY_ATTR {
    const auto biased = hn::Add(half, all(0x1p52 + halfExponentBias));
    return hn::BitCast(d, hn::ShiftLeft<52>(hn::BitCast(hn::RebindToUnsigned<Doubles>(), biased)));
  };
  const auto half = hn::Floor(hn::Mul(m, all(0.5)));
  const auto y = hn::Mul(hn::Mul(p, power(half)), power(hn::Sub(m, half)));
  return hn::IfThenElse(over, all(infinity), hn::IfThenZeroElse(under, y));
}

/// Overflow is spelt out, since Highway's portable targets demote it to the largest float.
HWY_INLINE auto expOf(hn::Vec<Tag<float>> x) {
  const Tag<float> d;
  constexpr float lastFinite = 0x1.62e42ep6f;
  return hn::IfThenElse(hn::Gt(x, hn::Set(d, lastFinite)), hn::Set(d, float(infinity)),
                        hn::DemoteTo(d, expOf(hn::PromoteTo(Doubles(), x))));
}

template <class Real>
HWY_INLINE void transform(std::span<Real> x, auto function) {
  constexpr Tag<Real> d;
  const std::size_t lanes = hn::Lanes(d);
  for (; x.size() >= lanes; x = x.subspan(lanes)) {
    hn::StoreU(function(hn::LoadU(d, x.data())), d, x.data());
  }
  if (x.empty()) return;
  Real tail[hn::MaxLanes(d)] = {};
  std::copy(x.begin(), x.end(), tail);
  hn::StoreU(function(hn::LoadU(d, tail)), d, tail);
  std::copy_n(tail, x.size(), x.begin());
}

template <class Real>
void expInPlace(std::span<Real> xs) {
  transform(xs, [](auto x) HWY_ATTR { return expOf(x); });
}

void sigmoidInPlace(std::span<double> xs) {
  transform(xs, [](auto x) HWY_ATTR {
    const auto one = hn::Set(Doubles(), 1), e = expOf(hn::Neg(hn::Abs(x)));
    return hn::Div(hn::IfThenElse(hn::Lt(x, hn::Zero(Doubles())), e, one), hn::Add(one, e));
  });
}

template <class Real>
void geluInPlace(std::span<Real> xs) {
  const auto all = [](double value) HWY_ATTR { return hn::Set(Tag<Real>(), Real(value)); };
  transform(xs, [all](auto x) HWY_ATTR {
    const auto cubic = hn::Mul(hn::Mul(hn::Mul(all(geluCubic), x), x), x);
    const auto u = hn::Mul(all(geluScale), hn::Add(x, cubic));
    const auto tanh = hn::Sub(all(1), hn::Div(all(2), hn::Add(expOf(hn::Mul(all(2), u)), all(1))));
    return hn::Mul(hn::Mul(all(0.5), x), hn::Add(all(1), tanh));
  });
}

template <class Real>
void softmaxInPlace(std::span<Real> row) {
  // Any maximum serves: one NaN makes the whole row NaN, and exp ignores the sign of a zero.
  auto top = Real(-infinity);
  for (const Real x : row) top = std::max(top, x);
  transform(row, [top](auto x) HWY_ATTR { return expOf(hn::Sub(x, hn::Set(Tag<Real>(), top))); });
  const Real total = std::accumulate(row.begin(), row.end(), Real{0});
  transform(row, [total](auto x) HWY_ATTR { return hn::Div(x, hn::Set(Tag<Real>(), total)); });
}

template <class Real>
constexpr ElementwiseKernels<Real> kernelsFor{expInPlace<Real>, geluInPlace<Real>,
                                              softmaxInPlace<Real>};

bool isAvx2() { return HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3; }

auto allKernels() { return std::tuple(kernelsFor<double>, kernelsFor<float>); }

}  // namespace
}  // namespace ulpine::reference::ordered::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulpine::reference::ordered {
namespace {

HWY_EXPORT(allKernels);
HWY_EXPORT(isAvx2);
HWY_EXPORT(sigmoidInPlace);

template <class Real>
ElementwiseKernels<Real> kernels() {
  return std::get<ElementwiseKernels<Real>>(HWY_DYNAMIC_DISPATCH(allKernels)());
}

}  // namespace

template <class Real>
void exp(std::span<Real> x) {
  kernels<Real>().exp(x);
}

bool runsOnAvx2() { return HWY_DYNAMIC_DISPATCH(isAvx2)(); }

void sigmoid(std::span<double> x) { HWY_DYNAMIC_DISPATCH(sigmoidInPlace)(x); }

template <class Real>
void gelu(std::span<Real> x) {
  kernels<Real>().gelu(x);
}

template <class Real>
void softmax(std::span<Real> row) {
  kernels<Real>().softmax(row);
}

template void exp(std::span<double>);
template void exp(std::span<float>);
template void gelu(std::span<double>);
template void gelu(std::span<float>);
template void softmax(std::span<double>);
template void softmax(std::span<float>);

}  // namespace ulpine::reference::ordered
#endif
