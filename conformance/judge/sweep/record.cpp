#include "conformance/judge/sweep/record.h"

#include <fmt/core.h>
#include <algorithm>
#include <bit>
#include <tuple>

namespace ulpine {
namespace {

void absorb(Errors& whole, const Errors& part) {
  whole.inputs += part.inputs;
  if (part.worst) whole.offer(*part.worst);
}

bool isWorse(const WrongInput& a, const WrongInput& b) {
  return std::tie(a.excess, b.bits) > std::tie(b.excess, a.bits);
}

}  // namespace

double valueOfBits(Type type, std::uint32_t bits) {
  if (type == Type::f32) return std::bit_cast<float>(bits);
  Tensor one(type, {1});
  one.edit<std::uint16_t>()[0] = std::uint16_t(bits);
  return one[0];
}

std::string describeInput(Type type, std::uint32_t bits) {
  const double x = valueOfBits(type, bits);
  return fmt::format("x = {:.9g} ({}bits 0x{:0{}x})", x,
                     std::isfinite(x) && x != 0 ? fmt::format("{:a}, ", x) : "", bits,
                     2 * bytesOf(type));
}

void Errors::offer(const Sample& sample) {
  if (!worst || std::tie(sample.ulps, worst->bits) > std::tie(worst->ulps, sample.bits))
    worst = sample;
}

void SpecialInputs::offer(std::uint32_t input, bool wrong, const std::string& text) {
  if (!what.empty() && std::tie(wrong, bits) <= std::tie(unexpected, input)) return;
  bits = input;
  unexpected = wrong;
  what = text;
}

void absorbSweep(Result& whole, const Result& part) {
  const Sweep& more = *part.sweep;
  // Every shard runs all of its bands up to its first stop, so the earliest stop is the same
  // however the bands are dealt out.
  if (more.stoppedAt.value_or(UINT32_MAX) < whole.sweep->stoppedAt.value_or(UINT32_MAX))
    whole = part;
  if (whole.sweep->stoppedAt) return;

  Sweep sweep = *whole.sweep;
  absorb(sweep.normal, more.normal);
  absorb(sweep.belowNormal, more.belowNormal);
  sweep.rounded += more.rounded;
  for (std::size_t i = 0; i < sweep.special.size(); ++i) {
    const auto& [inputs, bits, unexpected, what] = more.special[i];
    sweep.special[i].inputs += inputs;
    if (!what.empty()) sweep.special[i].offer(bits, unexpected, what);
  }
  const auto added = sweep.curve.insert(sweep.curve.end(), more.curve.begin(), more.curve.end());
  std::ranges::inplace_merge(sweep.curve, added, {}, &CurvePoint::band);
  if (more.wrong && (!sweep.wrong || isWorse(*more.wrong, *sweep.wrong))) {
    sweep.wrong = more.wrong;
    whole.failure = part.failure;
  }
  sweep.uncounted = sweep.uncounted || more.uncounted;

  whole.cases += part.cases;
  whole.failedCases += part.failedCases;
  if (whole.skippedCases == 0) whole.skipReason = part.skipReason;
  whole.skippedCases += part.skippedCases;
  whole.evidence += part.evidence;
  whole.closeCalls += part.closeCalls;
  whole.ofBound = worse(whole.ofBound, part.ofBound);
  whole.maxUlp = sweep.normal.worst ? sweep.normal.worst->exactUlps : 0;
  whole.sweep = std::make_shared<const Sweep>(std::move(sweep));
}

}  // namespace ulpine
