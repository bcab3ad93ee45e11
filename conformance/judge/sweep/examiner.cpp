#include "conformance/judge/sweep/examiner.h"

#include <fmt/core.h>
#include <algorithm>
#include <bit>

#include "conformance/cases/case.h"
#include "conformance/cases/draft.h"

namespace ulpine {
namespace {

namespace exact = reference::exact;

constexpr std::size_t batchSize = 2048;
/// Singling out wrong inputs is slow, so a band's are counted only up to here.
constexpr std::size_t mostCounted = 8;

double orInfinity(double x) { return std::isnan(x) ? infinity : x; }

exact::Real exactValue(const Standard& standard, Type type, std::uint32_t bits) {
  const Case one = caseOfBits(*standard.op, type, std::span(&bits, 1));
  return one.exactOutputs(standard.profile).front().values(0);
}

/// The neighbouring double with an odd last bit, unless `x` is one itself. Rounding that again
/// gives what rounding `x` once would.
double roundedToOdd(const exact::Real& x) {
  const auto nearest = double(x);
  if (std::bit_cast<std::uint64_t>(nearest) % 2 == 1) return nearest;
  return std::nextafter(nearest, nearest < x ? infinity : x < nearest ? -infinity : nearest);
}

}  // namespace

void confirm(const Standard& standard, Type type, Sample& sample) {
  const exact::Real value = exactValue(standard, type, sample.bits);
  sample.exactValue = double(value);
  sample.exactUlps =
      orInfinity(std::abs(double(sample.got - value)) / formatOf(type).ulp(sample.exactValue));
}

Examiner::Examiner(const Standard& standard, const Band& band, const Tensor& y)
    : standard_(standard),
      band_(band),
      y_(y),
      range_(standard.op->ranges[0] && standard.op->ranges[0]->stated
                 ? standard.op->valuesAt({1}, {})[0]
                 : Interval{-infinity, infinity}),
      format_(formatOf(band.type)),
      smallestNormal_(format_.smallestNormal()),
      largest_(format_.largest()),
      largestOrdinary_(std::max(largest_ / 16, Domain(band.type, {}).largest)) {}

Kind Examiner::kindOf(double x, double value) const {
  using enum Kind::Size;
  if (std::isnan(x)) return {other, Special::nan, false};
  if (std::isinf(x)) return {other, x > 0 ? Special::plusInfinity : Special::minusInfinity, false};
  if (std::abs(value) > largest_) return {other, Special::overflow, false};
  // Such as the logarithm of a negative number, or an input that a stated range leaves out.
  if (std::isnan(value) || x < range_.low || x > range_.high) return {other, std::nullopt, false};
  const Kind::Size size = std::abs(value) < smallestNormal_ ? belowNormal : normal;
  if (x == 0) return {size, std::signbit(x) ? Special::minusZero : Special::plusZero, true};
  const bool claimed = standard_.claim.maxUlp > 0 && size == normal;
  if (std::abs(x) < smallestNormal_) return {size, Special::subnormal, claimed};
  if (std::abs(x) > largestOrdinary_) return {size, Special::largest, claimed};
  return {size, std::nullopt, true};
}

std::vector<Estimate> Examiner::estimate(std::span<const std::size_t> elements) const {
  std::vector<std::uint32_t> bits(elements.size());
  std::ranges::transform(elements, bits.begin(), [&](std::size_t i) { return band_.bits(i); });
  return std::move(
      caseOfBits(*standard_.op, band_.type, bits).expect(standard_.profile).front().elements);
}

void Examiner::examine(std::size_t element) {
  suspect(element);
  toCount_.back() = true;
}

void Examiner::suspect(std::size_t element) {
  if (waiting_.size() == batchSize) flush();
  waiting_.push_back(element);
  toCount_.push_back(false);
}

void Examiner::count(const Kind& kind, std::size_t elements, std::size_t rounded) {
  if (kind.special) sweep_.special[std::size_t(*kind.special)].inputs += elements;
  if (kind.size == Kind::Size::belowNormal) sweep_.belowNormal.inputs += elements;
  if (kind.size != Kind::Size::normal) return;
  sweep_.normal.inputs += elements;
  sweep_.rounded += rounded;
}

bool Examiner::hasEnoughOf(const Kind& kind) const {
  if (kind.special && !sweep_.special[std::size_t(*kind.special)].unexpected) return false;
  return sweep_.uncounted || !(kind.decisive || standard_.strict);
}

void Examiner::flush() {
  if (waiting_.empty()) return;
  const std::vector<Estimate> estimates = estimate(waiting_);
  std::vector<Element> decisive;
  std::array<std::vector<Element>, specialNames.size()> special;
  for (std::size_t i = 0; i < waiting_.size(); ++i) {
    const Element element{band_.bits(waiting_[i]), y_[waiting_[i]], estimates[i]};
    const Kind kind = kindOf(valueOfBits(band_.type, element.bits), element.estimate.value);
    measure(element, kind, toCount_[i]);
    if (kind.decisive) decisive.push_back(element);
    if (kind.special) special[std::size_t(*kind.special)].push_back(element);
  }
  findWrong(decisive, Inputs::any);
  for (std::size_t i = 0; i < special.size(); ++i) {
    findUnexpected(special[i], sweep_.special[i]);
    if (standard_.strict) findWrong(special[i], Inputs::special);
  }
  waiting_.clear();
  toCount_.clear();
}

void Examiner::measure(const Element& element, const Kind& kind, bool counted) {
  double value = element.estimate.value;
  const double ulp = format_.ulp(value), ulps = orInfinity(std::abs(element.got - value) / ulp);
  if (kind.size != Kind::Size::other) {
    Errors& errors = kind.size == Kind::Size::normal ? sweep_.normal : sweep_.belowNormal;
    errors.offer({element.bits, element.got, ulps});
  }
  if (kind.size == Kind::Size::normal && kind.decisive && ulps > worstDecisiveUlps_) {
    worstDecisive_ = element;
    worstDecisiveUlps_ = ulps;
  }
  if (!counted) return;
  const double doubt = oracleDoubt * ulp;
  if (kind.size == Kind::Size::normal &&
      format_.round(value - doubt) != format_.round(value + doubt)) {
    value = roundedToOdd(exactValue(standard_, band_.type, element.bits));
    ++result_.closeCalls;
  }
  count(kind, 1, element.got == format_.round(value));
}

Measurement Examiner::applyGates(std::span<const Element> elements, Inputs inputs) const {
  std::vector<std::uint32_t> bits;
  std::vector<double> got;
  std::vector<Estimate> estimates;
  for (const Element& element : elements) {
    bits.push_back(element.bits);
    got.push_back(element.got);
    estimates.push_back(element.estimate);
  }
  Case testCase = caseOfBits(*standard_.op, band_.type, bits);
  testCase.inputs = inputs;
  const std::array after{testCase.operands.front(), Tensor(band_.type, {got.size()}, got)};
  return judge(testCase, only(std::move(estimates)), after, standard_.profile, standard_.claim);
}

void Examiner::findWrong(std::span<const Element> elements, Inputs inputs) {
  if (elements.empty()) return;
  const Measurement measurement = applyGates(elements, inputs);
  result_.ofBound = std::max(result_.ofBound, orInfinity(measurement.ofBound));
  if (!measurement.fault) {
    result_.evidence += measurement.evidence;
    result_.closeCalls += measurement.closeCalls;
  } else if (wrong_.size() >= mostCounted) {
    sweep_.uncounted = true;
  } else if (elements.size() == 1) {
    keepWrong(elements.front(), measurement, inputs);
  } else {
    findWrong(elements.first(elements.size() / 2), inputs);
    findWrong(elements.subspan(elements.size() / 2), inputs);
  }
}

void Examiner::findUnexpected(std::span<const Element> elements, SpecialInputs& special) {
  if (elements.empty() || special.unexpected) return;
  const Element& first = elements.front();
  const auto fault = applyGates(elements, Inputs::special).fault;
  if (!fault) return special.offer(first.bits, false, fmt::format("got {:.9g}", first.got));
  if (elements.size() == 1) return special.offer(first.bits, true, fault->what);
  findUnexpected(elements.first(elements.size() / 2), special);
  findUnexpected(elements.subspan(elements.size() / 2), special);
}

void Examiner::keepWrong(const Element& element, const Measurement& measurement, Inputs inputs) {
  const double value = element.estimate.value;
  const double excess =
      orInfinity(measurement.fault->gate == Gate::claim
                     ? std::abs(element.got - value) / (standard_.claim.maxUlp * format_.ulp(value))
                     : measurement.ofBound);
  wrong_.insert(element.bits);
  if (sweep_.wrong && excess <= sweep_.wrong->excess) return;
  sweep_.wrong = {element.bits, excess, inputs};
  result_.failure = Failure{{measurement.fault->gate, "y", measurement.fault->what},
                            describeInput(band_.type, element.bits)};
}

Result Examiner::finish() && {
  flush();
  if (sweep_.uncounted && worstDecisive_) {
    // The inputs that were counted are the band's first, and seldom its worst.
    const Measurement measurement = applyGates(std::span(&*worstDecisive_, 1), Inputs::any);
    if (measurement.fault) keepWrong(*worstDecisive_, measurement, Inputs::any);
  }
  CurvePoint& point = sweep_.curve.emplace_back(
      CurvePoint{band_.index, std::nullopt, result_.ofBound, !wrong_.empty()});
  if (sweep_.normal.worst) point.ulps = sweep_.normal.worst->ulps;
  result_.cases = band_.size();
  result_.failedCases = wrong_.size();
  result_.sweep = std::make_shared<const Sweep>(std::move(sweep_));
  return std::move(result_);
}

}  // namespace ulpine
