#include "conformance/judge/sweep/screen.h"

#include <cmath>
#include <limits>

#include "reference/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "conformance/judge/sweep/screen.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ulpine::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

void screenRun(const Quartic& quartic, double slack, const float* got, Screening& out) {
  const hn::ScalableTag<double> d;
  const hn::Rebind<float, decltype(d)> f;
  const auto all = [d](double value) HWY_ATTR { return hn::Set(d, value); };
  const std::size_t lanes = hn::Lanes(d);
  const auto c = quartic.coefficients;
  const auto endless = all(std::numeric_limits<double>::infinity());
  auto t = hn::Mul(hn::Iota(d, 1), all(1.0 / nodeSpacing));
  auto largest = hn::Zero(d);
  std::size_t rounded = 0;
  out.undecidedCount = 0;
  for (std::size_t i = 0; i < runLength; i += lanes) {
    auto y = hn::Add(all(c[3]), hn::Mul(hn::Sub(t, all(3)), all(c[4])));
    y = hn::Add(all(c[2]), hn::Mul(hn::Sub(t, all(2)), y));
    y = hn::Add(all(c[1]), hn::Mul(hn::Sub(t, all(1)), y));
    y = hn::Add(all(c[0]), hn::Mul(t, y));
    t = hn::Add(t, all(double(lanes) / nodeSpacing));

    const auto answer = hn::LoadU(f, got + i);
    const auto distance = hn::Abs(hn::Sub(hn::PromoteTo(d, answer), y));
    const auto error = hn::IfThenElse(hn::Lt(distance, endless), distance, endless);
    hn::StoreU(error, d, &out.errors[i]);
    largest = hn::Max(largest, error);

    const auto low = hn::Eq(answer, hn::DemoteTo(f, hn::Sub(y, all(slack))));
    const auto high = hn::Eq(answer, hn::DemoteTo(f, hn::Add(y, all(slack))));
    rounded += hn::CountTrue(f, hn::And(low, high));
    const auto undecided = hn::Xor(low, high);
    if (HWY_LIKELY(hn::AllFalse(f, undecided))) continue;
    float flags[hn::MaxLanes(f)];
    hn::StoreU(hn::IfThenElseZero(undecided, hn::Set(f, 1)), f, flags);
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      if (flags[lane] != 0) out.undecided[out.undecidedCount++] = i + lane;
    }
  }
  out.rounded = rounded;
  largest = hn::MaxOfLanes(d, largest);
  std::size_t worst = 0;
  while (hn::AllFalse(d, hn::Eq(hn::LoadU(d, &out.errors[worst]), largest))) worst += lanes;
  while (out.errors[worst] != hn::GetLane(largest)) ++worst;
  out.worst = worst;
}

}  // namespace
}  // namespace ulpine::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulpine {
namespace {

HWY_EXPORT(screenRun);

}  // namespace

Quartic::Quartic(const std::array<double, 5>& values) : coefficients(values) {
  for (std::size_t k = 1; k < values.size(); ++k) {
    for (std::size_t i = values.size() - 1; i >= k; --i) {
      coefficients[i] = (coefficients[i] - coefficients[i - 1]) / double(k);
    }
  }
  doubt = 24 * std::abs(coefficients[4]);
}

void screen(const Quartic& quartic, double slack, std::span<const float, runLength> got,
            Screening& out) {
  HWY_DYNAMIC_DISPATCH(screenRun)(quartic, slack, got.data(), out);
}

}  // namespace ulpine
#endif
