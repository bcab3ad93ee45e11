#include "conformance/judge/verdict/gates.h"

#include <fmt/format.h>
#include <algorithm>
#include <array>
#include <bit>

#include "conformance/judge/verdict/referee.h"

namespace ulpine {
namespace {

/// The precision gate's limits on R and on any one e/σ, and the sample that it needs.
constexpr double mostRms = 2, mostSingle = 16;
constexpr std::size_t fewestElements = 1024, fewestRows = 64;

/// A bound of a few allowances for underflow, which still excludes any product of two inputs.
constexpr double asGoodAsExact = 0x1p-90;

constexpr double f32Normal = std::numeric_limits<float>::min();

/// What rounding an f32 result to storage may add.
double storageUlpsOf(Type type, const Profile& profile) {
  return type == Type::f32 ? 0 : profile.directed ? 1 : 0.5;
}

/// Whether the infinity of the given sign is within the bound. A sum that cancels may reach both.
bool mayOverflow(const Estimate& estimate, double sign, double largest) {
  return (sign > 0 ? estimate.value : -estimate.value) + estimate.bound > largest;
}

std::string number(double x) {
  if (std::isnan(x)) return "NaN";
  return fmt::format("{:.9g}", x);
}

/// The power of two below finite `x`, from f32's smallest normal number up: 2²³ of its ULPs.
double binadeOf(double x) {
  const auto power = std::bit_cast<double>(std::bit_cast<std::uint64_t>(x) & 0x7ff0000000000000);
  return std::max(power, 0x1p-126);
}

/// The element that exceeds one limit by the largest factor.
struct Worst {
  double ratio = 0;
  std::size_t index = 0;

  void offer(double candidate, std::size_t at) {
    if (!(candidate <= ratio) && !std::isnan(ratio)) *this = {candidate, at};
  }
};

class FloatJudge {
 public:
  FloatJudge(const Case& testCase, std::size_t operand, const Expected& expected, const Tensor& got,
             const Profile& profile, const Claim& claim, Referee* referee)
      : testCase_(testCase),
        operand_(operand),
        expected_(expected),
        widened_(got.as(Type::f32)),
        got_(widened_.view<float>()),
        claim_(claim),
        referee_(referee),
        storage_(formatOf(got.type())),
        largest_(storage_.largest()),
        smallestNormal_(storage_.smallestNormal()),
        storageUlps_(storageUlpsOf(got.type(), profile)),
        special_(testCase.inputs == Inputs::special) {}

  Measurement measure() {
    for (std::size_t i = countPlain(0); i < got_.size(); i = countPlain(i + 1)) {
      visit(i, expected_.elements[i], got_[i]);
    }
    out_.ofBound = bound_.ratio;
    if (testCase_.inputs == Inputs::independent && sampled_ >= fewestElements &&
        got_.size() / expected_.rowLength >= fewestRows) {
      out_.ofTypical = std::sqrt(squares_ / double(sampled_));
    }
    if (referee_ && !doubtAll_ && out_.ofTypical && bound_.ratio <= 1 &&
        std::abs(*out_.ofTypical - mostRms) < doubtOfTypical) {
      // R depends on every element.
      doubtAll_ = true;
      out_ = {};
      bound_ = typical_ = claimed_ = {};
      squares_ = 0;
      sampled_ = 0;
      return measure();
    }
    out_.fault = fault();
    return out_;
  }

 private:
  /// Nearly every f32 element is plain: it is no special case, is clear of every limit, and sets no
  /// record, so that `visit` would only count it. Counts those from `i` on, and gives the index of
  /// the first that needs `visit`. It can fail nothing, and a NaN is never plain.
  std::size_t countPlain(std::size_t i) {
    if (storageUlps_ != 0 || special_ || doubtAll_) return i;
    const auto below = [](const Worst& worst, double limit) {
      return std::min(worst.ratio, limit) * (1 - 0x1p-50);
    };
    const double ofBound = below(bound_, 1 - 2 * doubtOfBound);
    const double ofTypical = below(typical_, mostSingle - 2 * doubtOfTypical);
    const double ofScale = out_.maxUlp * 0x1p-23;
    const double ofValue = claim_.maxUlp > 0
                               ? below(claimed_, 1 - 2 * doubtOfBound) * claim_.maxUlp * 0x1p-23
                               : infinity;
    const bool sampling = testCase_.inputs == Inputs::independent;
    std::size_t evidence = 0, sampled = 0;
    double squares = squares_;
    for (; i < got_.size(); ++i) {
      const auto& [y, bound, ownScale, typical] = expected_.elements[i];
      const double got = got_[i], size = std::abs(y), error = std::abs(got - y);
      const double scale = std::max(size, ownScale);
      const bool tight = bound < scale;
      if (!(bound < infinity && size <= largest_ && error <= ofBound * bound &&
            error <= ofValue * binadeOf(y)))
        break;
      if (tight && !(error <= ofScale * binadeOf(scale) && scale < infinity)) break;
      if (got == 0 && size != 0) break;
      if (sampling && typical > 0) {
        if (!(error <= ofTypical * typical)) break;
        const double ratio = error / typical;
        squares += ratio * ratio;
        ++sampled;
      }
      evidence += tight || bound <= asGoodAsExact;
    }
    out_.evidence += evidence;
    sampled_ += sampled;
    squares_ = squares;
    return i;
  }

  void visit(std::size_t i, const Estimate& estimate, double got) {
    if (special_ && judgeSpecial(i, estimate, got)) return;
    if (!estimate.judged()) return;
    const double y = estimate.value, size = std::abs(y), bound = estimate.bound;
    if (std::isinf(y) && bound == 0) return countExact(i, got == y);
    if (size > largest_) return;  // The result does not fit the type: outside the domain.
    if (std::isinf(got) && reaches(i, estimate, got)) return;
    // A zero may be a subnormal result that was flushed, and then only the rest is error.
    const bool flushed = got == 0 && size != 0 && size - bound < smallestNormal_ && !special_;
    const bool excused = flushed && size < negligible;  // By the bound, but not by a claim.
    if ((flushed && size < smallestNormal_) || (excused && !isClaimed(y))) return;

    double error = flushed ? size - smallestNormal_ : std::abs(got - y);
    const double scale = std::max(size, estimate.scale);
    // What is left once the rounding to 16 bits has explained all that it can. NaN stays NaN.
    const double rounding = storageUlps_ * storage_.ulp(std::min(std::abs(got), size + bound));
    if (inDoubt(estimate, error - rounding)) {
      error = referee_->distance(i, flushed ? std::copysign(smallestNormal_, y) : got, error);
    }
    const double excess = error <= rounding ? 0 : error - rounding;
    if (isClaimed(y)) claimed_.offer(excess / (claim_.maxUlp * f32_.ulp(y)), i);
    if (excused) return;
    bound_.offer(excess == 0 && bound >= 0 ? 0 : excess / bound, i);
    if (bound < scale || bound <= asGoodAsExact) ++out_.evidence;
    if (bound < scale || !(excess <= bound)) {
      out_.maxUlp = worse(out_.maxUlp, error / storage_.ulp(scale));
    }
    if (testCase_.inputs == Inputs::independent && estimate.typical > 0) {
      const double ratio = excess / estimate.typical;
      squares_ += ratio * ratio;
      ++sampled_;
      typical_.offer(ratio, i);
    }
  }

  bool isClaimed(double y) const { return claim_.maxUlp > 0 && std::abs(y) >= f32Normal; }

  /// Whether the oracle's own error could decide a gate that no earlier element has failed.
  bool inDoubt(const Estimate& estimate, double excess) const {
    if (!referee_ || !(bound_.ratio <= 1) || !(estimate.bound > 0)) return false;
    if (doubtAll_ || tooClose(excess, estimate.bound, estimate.bound)) return true;
    if (testCase_.inputs == Inputs::independent &&
        std::abs(excess - mostSingle * estimate.typical) < doubtOfTypical * estimate.typical) {
      return true;
    }
    if (!isClaimed(estimate.value) || !(claimed_.ratio <= 1)) return false;
    const double limit = claim_.maxUlp * f32_.ulp(estimate.value);
    // One operation on f32 numbers often ties, and does so in binary64 only if it truly does.
    if (excess == limit && estimate.bound <= u * std::abs(estimate.value)) return false;
    return tooClose(excess, limit, estimate.bound);
  }

  /// `mayOverflow`, for a value that fits the type.
  bool reaches(std::size_t i, const Estimate& estimate, double infinite) const {
    const double edge = std::copysign(largest_, infinite), gap = std::abs(edge - estimate.value);
    return referee_ && tooClose(gap, estimate.bound, estimate.bound)
               ? referee_->distance(i, edge, gap) < estimate.bound
               : mayOverflow(estimate, infinite, largest_);
  }

  /// Outside the domain IEEE 754's answers are expected. False if the bound should decide.
  bool judgeSpecial(std::size_t i, const Estimate& estimate, double got) {
    const double y = estimate.value, stored = storage_.round(y);
    if (std::isnan(y)) {
      countExact(i, std::isnan(got));
    } else if (std::isinf(y) || (std::isinf(stored) && std::abs(y) - estimate.bound > largest_)) {
      countExact(i, got == stored);
    } else if (y == 0 && got == 0) {
      countExact(i, std::signbit(y) == std::signbit(got));
    } else if (got == 0 && std::abs(y) >= std::max(estimate.scale / 4, 4 * storage_.ulp(0))) {
      countExact(i, false);
    } else if (std::isnan(estimate.bound)) {
      countExact(i, std::abs(got - y) <= 4 * storage_.ulp(y));
    } else {
      return false;
    }
    return true;
  }

  void countExact(std::size_t i, bool right) {
    ++out_.evidence;
    if (right) return;
    bound_.offer(infinity, i);
    out_.maxUlp = worse(out_.maxUlp, infinity);
  }

  std::optional<Fault> fault() const {
    if (!(bound_.ratio <= 1)) {
      const Estimate& estimate = expected_.elements[bound_.index];
      return at(bound_.index, estimate.bound == 0 ? Gate::exact : Gate::bound, tolerance(estimate));
    }
    if (out_.ofTypical && !(*out_.ofTypical <= mostRms && typical_.ratio <= mostSingle)) {
      return at(
          typical_.index, Gate::precision,
          fmt::format("; that is {:.3g}σ (limit {}), and all errors average {:.3g}σ (limit {})",
                      typical_.ratio, mostSingle, *out_.ofTypical, mostRms));
    }
    if (!(claimed_.ratio <= 1)) {
      return at(claimed_.index, Gate::claim,
                fmt::format("; that is {:.{}g} ULP, and the kernel claims {}",
                            claimed_.ratio * claim_.maxUlp, claimed_.ratio < 1.01 ? 10 : 3,
                            claim_.maxUlp));
    }
    return std::nullopt;
  }

  std::string tolerance(const Estimate& estimate) const {
    const double y = estimate.value;
    if (!std::isfinite(y) || !std::isfinite(estimate.bound)) return "";
    if (y == 0 && estimate.bound <= asGoodAsExact) return "";
    if (special_ && std::abs(y) < negligible) return "";
    if (estimate.bound == 0) return storageUlps_ == 0 ? " exactly" : ", rounded once";
    const double ulps = estimate.bound / storage_.ulp(y) + storageUlps_;
    return ulps < 1e5 ? fmt::format(" ± {:.4g} ULP", ulps)
                      : fmt::format(" ± {:.3g}", estimate.bound);
  }

  Fault at(std::size_t index, Gate gate, const std::string& rest) const {
    return {gate, elementName(testCase_, operand_, index),
            fmt::format("got {}, expected {}{}", number(got_[index]),
                        number(expected_.elements[index].value), rest)};
  }

  const Case& testCase_;
  std::size_t operand_;
  const Expected& expected_;
  Tensor widened_;
  std::span<const float> got_;
  const Claim& claim_;
  Referee* referee_;
  Format storage_, f32_ = formatOf(Type::f32);
  double largest_, smallestNormal_, storageUlps_;
  bool special_, doubtAll_ = false;

  Measurement out_;
  Worst bound_, typical_, claimed_;
  double squares_ = 0;
  std::size_t sampled_ = 0;
};

Measurement judgeIntegers(const Case& testCase, std::size_t operand, const Expected& expected,
                          const Tensor& got) {
  Measurement out;
  for (std::size_t at = 0; at < expected.elements.size() && !out.fault; ++at) {
    const Estimate& estimate = expected.elements[at];
    if (!estimate.judged()) continue;
    ++out.evidence;
    if (std::abs(got[at] - estimate.value) <= estimate.bound) continue;
    const std::string within = estimate.bound == 0 ? "" : fmt::format(" ± {:g}", estimate.bound);
    out = {infinity,
           infinity,
           {},
           out.evidence,
           Fault{Gate::exact, elementName(testCase, operand, at),
                 fmt::format("got {}, expected {}{}", got[at], estimate.value, within)}};
  }
  return out;
}

Measurement judgeChoice(const Case& testCase, std::size_t operand, const Expected& expected,
                        const Tensor& got) {
  const bool wide = got.type() == Type::u64;
  const std::uint64_t value = wide ? got.view<std::uint64_t>()[0] : got.view<std::uint32_t>()[0];
  if (std::ranges::count(expected.allowed, value) != 0) return {.evidence = 1};
  const auto shown =
      std::span(expected.allowed).first(std::min<std::size_t>(expected.allowed.size(), 4));
  const std::string what =
      wide ? fmt::format("got {:#x}, expected {:#x}", value, fmt::join(shown, " or "))
           : fmt::format("got {}, expected {}", value, fmt::join(shown, " or "));
  return {infinity, infinity, {}, 1, Fault{Gate::exact, elementName(testCase, operand, 0), what}};
}

Measurement judgeOutputs(const Case& testCase, const Expectation& expectation,
                         std::span<const Tensor> after, const Profile& profile, const Claim& claim,
                         bool refereed) {
  Measurement all;
  auto expected = expectation.begin();
  for (std::size_t i = 0; i < after.size(); ++i) {
    if (!testCase.op->operands[i].isWritten()) continue;
    Referee referee(testCase, expected - expectation.begin(), profile);
    const Measurement one = isFloating(after[i].type())
                                ? FloatJudge(testCase, i, *expected, after[i], profile, claim,
                                             refereed ? &referee : nullptr)
                                      .measure()
                                : (expected->elements.empty() ? judgeChoice : judgeIntegers)(
                                      testCase, i, *expected, after[i]);
    ++expected;
    all.maxUlp = worse(all.maxUlp, one.maxUlp);
    all.ofBound = worse(all.ofBound, one.ofBound);
    if (one.ofTypical) all.ofTypical = worse(all.ofTypical.value_or(0), *one.ofTypical);
    all.evidence += one.evidence;
    all.closeCalls += referee.calls();
    if (!all.fault) all.fault = one.fault;
  }
  return all;
}

}  // namespace

std::string_view nameOf(Gate gate) {
  constexpr std::array names{"bound", "precision", "exact", "behaviour", "claim"};
  return names.at(std::size_t(gate));
}

std::optional<std::pair<double, double>> acceptedRange(const Estimate& estimate, Type type,
                                                       const Profile& profile) {
  if (!isFloating(type)) {
    if (!estimate.judged()) return std::nullopt;
    return std::pair(std::ceil(estimate.value - estimate.bound),
                     std::floor(estimate.value + estimate.bound));
  }
  const Format storage = formatOf(type);
  const double y = estimate.value, size = std::abs(y), bound = estimate.bound;
  if (std::isinf(y) && bound == 0) return std::pair(y, y);
  if (!estimate.judged() || size > storage.largest()) return std::nullopt;
  const double radius = bound + storageUlpsOf(type, profile) * storage.ulp(size + bound);
  const double near =
      size - bound < storage.smallestNormal() ? std::min(size - radius, 0.0) : size - radius;
  const auto [low, high] = y < 0 ? std::pair(y - radius, -near) : std::pair(near, y + radius);
  return std::pair(mayOverflow(estimate, -1, storage.largest()) ? -infinity : low,
                   mayOverflow(estimate, 1, storage.largest()) ? infinity : high);
}

Measurement judge(const Case& testCase, const Expectation& expectation,
                  std::span<const Tensor> after, const Profile& profile, const Claim& claim) {
  return judgeOutputs(testCase, expectation, after, profile, claim, true);
}

Measurement judgeByRival(const Case& testCase, const Expectation& rival,
                         std::span<const Tensor> after, const Claim& claim) {
  return judgeOutputs(testCase, rival, after, {}, claim, false);
}

}  // namespace ulpine
