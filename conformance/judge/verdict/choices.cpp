#include "conformance/judge/verdict/choices.h"

#include <fmt/core.h>
#include <algorithm>

#include "conformance/data/blocks.h"

namespace ulpine {
namespace {

/// Of the values that a kernel may have found for one group of a block.
struct Extremes {
  explicit Extremes(std::span<const Estimate> truth) {
    for (const Estimate& one : truth) {
      const double low = one.value - one.bound, high = one.value + one.bound;
      least = {std::min(least.low, low), std::min(least.high, high)};
      greatest = {std::max(greatest.low, low), std::max(greatest.high, high)};
    }
    magnitude = {std::max({greatest.low, -least.high, 0.0}), std::max(greatest.high, -least.low)};
  }

  Interval least{infinity, infinity}, greatest{-infinity, -infinity}, magnitude{};
};

/// The step that the format's rule gives, before it is stored. Where the rule leaves its sign open,
/// it has that of `stored`.
Interval stepByRule(const BlockFormat& format, const Extremes& found, double stored, double slack) {
  const Levels& codes = *format.codes.levels;
  const Interval span = format.rule == ScaleRule::range
                            ? Interval{std::max(found.greatest.low - found.least.high, 0.0),
                                       found.greatest.high - found.least.low}
                            : found.magnitude;
  const double low = span.low * (1 - slack), high = span.high * (1 + slack);
  // OCP's rule takes the exponent down, so that the largest value may be clipped. Others go up one.
  if (format.rule == ScaleRule::binade) return {binadeOf(low, 0) / 4, binadeOf(high, 0) / 2};
  if (format.rule != ScaleRule::extreme) return {low / codes.highest(), high / codes.highest()};
  const bool mayBePositive = found.greatest.high >= span.low,
             mayBeNegative = -found.least.low >= span.low;
  return mayBePositive && (stored < 0 || !mayBeNegative)
             ? Interval{high / codes.lowest(), low / codes.lowest()}
             : Interval{low / -codes.lowest(), high / -codes.lowest()};
}

bool mayBeStoredAs(Interval wanted, double stored, const Levels& levels, const Profile& profile) {
  const double end = std::clamp(stored, wanted.low, wanted.high);
  // A store that may go either way reaches the level on each side, so long as none lies between.
  // A tie may go either way in any store, so it is broken towards what was stored.
  constexpr double nudge = 0x1p-20;
  const double tried = std::lerp(end, stored, profile.directed ? 0.5 + nudge : nudge);
  return levels.nearest(tried) == stored;
}

/// Each code is the level nearest to its value, under the scales as they were worked out or as they
/// are stored. So the bound is the distance to what that decodes to.
void boundByCodes(std::span<Estimate> truth, const Levels& codes, BlockFormat::Group stored,
                  Interval step, Interval offset, double slack) {
  for (Estimate& one : truth) {
    double least = infinity, most = -infinity;
    for (const double divisor : {step.low, step.high, stored.step}) {
      for (const double shift : {offset.low, offset.high, stored.offset}) {
        if (divisor == 0) continue;
        // Kernels round by adding a half, and the zero point, in f32.
        const double code = (one.value + shift) / divisor,
                     doubt =
                         one.bound / std::abs(divisor) + slack * (std::abs(code) + codes.highest());
        least = std::min(least, code - doubt), most = std::max(most, code + doubt);
      }
    }
    const auto distanceTo = [&](double code) {
      return std::abs(stored.step * codes.nearest(code) - stored.offset - one.value);
    };
    one = {one.value, std::max(distanceTo(least), distanceTo(most))};
  }
}

/// Gives what is wrong with the group's scales, or nothing.
std::string admitScales(const BlockFormat& format, const std::byte* block, std::size_t group,
                        const Profile& profile, std::span<Estimate> truth) {
  const double slack = 2 * profile.division() + 2 * profile.rounding();
  const Levels& scales = *(format.groups() > 1 ? format.groupScales : format.scale).levels;
  const BlockFormat::Group stored = format.groupAt(block, group);
  const Extremes found(truth);
  Interval step = stepByRule(format, found, stored.step, slack);
  const auto isKnown = [](const Estimate& one) {
    return std::abs(one.value) + one.bound < infinity;
  };
  const double needed = format.hasMinimum() ? found.magnitude.high : std::max(-step.low, step.high);
  if (!std::ranges::all_of(truth, isKnown) || needed > scales.highest()) {
    for (Estimate& one : truth) one = {one.value};
    return "";
  }
  const auto fault = [](const char* what, double got, Interval wanted) {
    return fmt::format("its block's {} is {:.6g}, and the format's rule gives {:.6g}", what, got,
                       (wanted.low + wanted.high) / 2);
  };
  // Zeros are zeros under any scale.
  if (found.magnitude.high > 0 && !mayBeStoredAs(step, stored.step, scales, profile))
    return fault("scale", stored.step,
                 format.rule == ScaleRule::binade ? Interval{step.low, step.low} : step);
  if (format.hasMinimum() && !mayBeStoredAs(found.least, -stored.offset, scales, profile))
    return fault("minimum", -stored.offset, found.least);
  if (format.rule == ScaleRule::binade) step = {stored.step, stored.step};
  const Interval offset =
      format.hasMinimum() ? Interval{-found.least.high, -found.least.low} : Interval{0, 0};
  if (found.magnitude.high > 0)
    boundByCodes(truth, *format.codes.levels, stored, step, offset, slack);
  return "";
}

std::optional<Fault> admitBlocks(const Case& testCase, std::size_t operand, const Tensor& got,
                                 const Profile& profile, std::span<Estimate> truth) {
  const BlockFormat& format = blockFormatOf(got.type());
  const Tensor& before = testCase.operands[operand];
  for (std::size_t first = 0; first < truth.size(); first += format.groupLength()) {
    const std::span<Estimate> group = truth.subspan(first, format.groupLength());
    // What an op leaves as it was, as it does the other rows of a cache, obeys no rule.
    const auto isKept = [&](const Estimate& one) {
      const auto at = std::size_t(&one - truth.data());
      return one.value == before[at] && one.value == got[at];
    };
    if (testCase.op->operands[operand].isRead() && std::ranges::all_of(group, isKept)) continue;
    std::string what = admitScales(format, &got.bytes()[bytesOf(got.type(), first)],
                                   first % format.length() / format.groupLength(), profile, group);
    if (!what.empty())
      return Fault{Gate::bound, elementName(testCase, operand, first), std::move(what),
                   std::pair(operand, first)};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Fault> admitChoices(const Case& testCase, std::size_t output, const Tensor& got,
                                  const Profile& profile, Expected& expected) {
  std::vector<Estimate>& truth = expected.elements;
  if (isBlock(got.type()))
    return admitBlocks(testCase, testCase.op->writtenOperand(output), got, profile, truth);
  if (isFloating(got.type()) || testCase.op->definition.ties != Ties::any ||
      std::ranges::equal(truth, got.values(), {}, &Estimate::value))
    return std::nullopt;
  const std::vector<double> values = valuesPreferring(testCase.reading(), output, got);
  for (std::size_t at = 0; at < truth.size(); ++at) {
    if (truth[at].bound == 0 || values[at] == got[at]) truth[at].value = values[at];
  }
  return std::nullopt;
}

}  // namespace ulpine
