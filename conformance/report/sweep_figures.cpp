#include "conformance/report/sweep_figures.h"

#include <fmt/core.h>
#include <algorithm>
#include <set>

namespace ulpine {
namespace {

std::string describeWorst(Type type, const Sample& worst) {
  return fmt::format("{:.6g} ULP at {}: got {:.9g}, and MPFR gives {:.12g}", worst.exactUlps,
                     describeInput(type, worst.bits), worst.got, worst.exactValue);
}

/// Rounded down, so that 100% means every one.
double percentage(std::uint64_t some, std::uint64_t all) {
  const std::uint64_t millionths = some * 1'000'000 / all;
  return double(millionths) / 1e4;
}

/// The axes of one plot. Negative inputs lie to the left of a gap, each side by log₂|x|.
struct Axes {
  static constexpr double left = 46, side = 330, gap = 24, top = 10, bottom = 170;
  int lowest, highest;
  double mostUlps;

  /// A few ULP are best seen on a linear scale, and a cancelling tail only on a logarithmic one.
  bool logarithmic() const { return mostUlps > 16; }
  double across(bool negative, double exponent) const {
    const double out = gap / 2 + side * (exponent - lowest) / (highest - lowest);
    return left + side + gap / 2 + (negative ? -out : out);
  }
  double height(double ulps) const {
    const double shown = std::min(ulps, mostUlps);
    const double share = logarithmic()
                             ? std::log10(std::max(shown, 0.1) * 10) / std::log10(mostUlps * 10)
                             : shown / mostUlps;
    return bottom - (bottom - top) * share;
  }
};

std::string level(const Axes& axes, double ulps, const char* style, const std::string& label) {
  return fmt::format(
      "<line x1={0} x2={1} y1={2:.0f} y2={2:.0f} class={3} /><text x={4} y={5:.0f} "
      "text-anchor=end>{6}</text>",
      Axes::left, axes.across(false, axes.highest), axes.height(ulps), style, Axes::left - 4,
      axes.height(ulps) + 3, label);
}

std::string grid(const Axes& axes) {
  std::string svg;
  for (int i = 0; i < 10; ++i) {
    const double ulps = axes.logarithmic() ? std::pow(10, i - 1) : axes.mostUlps * i / 4;
    if (ulps <= axes.mostUlps) svg += level(axes, ulps, "grid", fmt::format("{:g}", ulps));
  }
  const int step = (axes.highest - axes.lowest) / 8 + 1;
  for (int exponent = axes.lowest / step * step; exponent <= axes.highest; exponent += step) {
    for (const bool negative : {true, false}) {
      svg += fmt::format(
          "<line x1={0:.0f} x2={0:.0f} y1={1} y2={2} /><text x={0:.0f} y={3} "
          "text-anchor=middle>{4}2<tspan dy=-4>{5}</tspan></text>",
          axes.across(negative, exponent), Axes::top, Axes::bottom + 4, Axes::bottom + 20,
          negative ? "−" : "", exponent);
    }
  }
  return svg;
}

std::string plot(const Result& result, int lowest, int highest, const char* caption) {
  struct Dot {
    bool negative, failed;
    double exponent, ulps;
  };
  const double claim = result.type == Type::f32 ? result.claim.maxUlp : 0;
  const unsigned bits = bandBitsOf(result.type);
  std::vector<Dot> dots;
  double most = std::max(claim, 1.0);
  for (const CurvePoint& point : result.sweep->curve) {
    const double middle = valueOfBits(result.type, (2 * point.band + 1) << (bits - 1));
    const double exponent = std::log2(std::abs(middle));
    if (!(lowest <= exponent && exponent <= highest) || !(point.ulps || point.failed)) continue;
    dots.push_back({middle < 0, point.failed, exponent, point.ulps.value_or(infinity)});
    if (std::isfinite(dots.back().ulps)) most = std::max(most, dots.back().ulps);
  }
  const Axes axes{lowest, highest, std::min(std::exp2(std::ceil(std::log2(most))), 1e8)};
  std::string svg = grid(axes);
  if (claim > 0) svg += level(axes, claim, "bound", "");
  std::set<std::tuple<bool, int, int>> pixels;
  for (const Dot& dot : dots)
    pixels.emplace(dot.failed, axes.across(dot.negative, dot.exponent), axes.height(dot.ulps));
  svg += fmt::format("<g class={}>", nameOf(result.type));
  for (const auto& [failed, x, y] : pixels)
    svg += fmt::format("<circle cx={} cy={} r={} />", x, y, failed ? "3 class=wrong" : "1.5");
  return fmt::format(
      "<figure class=wide><figcaption>{}</figcaption><svg viewBox=\"0 0 750 196\" "
      "role=img>{}</g></svg></figure>\n",
      caption, svg);
}

}  // namespace

std::vector<std::pair<std::string, std::string>> sweepFigures(const Result& result) {
  if (!result.sweep || result.sweep->stoppedAt) return {};
  const Sweep& sweep = *result.sweep;
  std::vector<std::pair<std::string, std::string>> rows;
  rows.emplace_back("inputs", fmt::format("{} of {}", result.cases,
                                          std::uint64_t(1) << 8 * bytesOf(result.type)));
  if (sweep.normal.worst) {
    rows.emplace_back("largest error", describeWorst(result.type, *sweep.normal.worst));
    rows.emplace_back("correctly rounded",
                      fmt::format("{:.4f}%: all but {} of {} normal results",
                                  percentage(sweep.rounded, sweep.normal.inputs),
                                  sweep.normal.inputs - sweep.rounded, sweep.normal.inputs));
  }
  if (sweep.belowNormal.worst)
    rows.emplace_back("results below normal", describeWorst(result.type, *sweep.belowNormal.worst));
  for (std::size_t i = 0; i < sweep.special.size(); ++i) {
    const auto& [inputs, bits, unexpected, what] = sweep.special[i];
    if (inputs == 0) continue;
    rows.emplace_back(
        specialNames[i],
        unexpected    ? fmt::format("UNEXPECTED at {}: {}", describeInput(result.type, bits), what)
        : inputs == 1 ? what + ", as expected"
                      : fmt::format("as expected for all {}", inputs));
  }
  return rows;
}

std::string sweepPlots(const Result& result) {
  if (!result.sweep || result.sweep->curve.empty()) return "";
  const Format format = formatOf(result.type);
  return plot(result, format.minExponent - 3, format.maxExponent + 1, "ULPs against x") +
         plot(result, -8, 7, "The same, closer");
}

}  // namespace ulpine
