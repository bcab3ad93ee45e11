#include "conformance/judge/reach.h"

#include <fmt/format.h>
#include <algorithm>
#include <bit>

namespace ulpine {

void ReachLog::add(const Case& testCase, const Sizes& sizes, const Measurement& measurement) {
  if (testCase.inputs == Inputs::special) return;
  const Op& op = *testCase.op;
  const auto family = std::ranges::find(op.families, testCase.family, &Family::name);
  const bool telling = family == op.families.end() || op.isTelling(family - op.families.begin());
  axes_.resize(sizes.size());
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    Band& band = axes_[i].bands[(std::bit_width(sizes[i]) + 1) / 2];
    band.least = std::min(band.least, sizes[i]);
    band.largest = std::max(band.largest, sizes[i]);
    band.sees[telling] |= sees(measurement);
    Reach& reach = axes_[i].reach;
    reach.size = op.sizes[i].name;
    if (!sees(measurement) || sizes[i] < reach.largest) continue;
    // An exact case resolves anything that is done to all of it, and says nothing of lost
    // precision.
    const bool first = sizes[i] > reach.largest || reach.resolution == 0;
    if (first || (measurement.resolution > 0 && measurement.resolution < reach.resolution))
      reach.resolution = measurement.resolution;
    reach.largest = sizes[i];
  }
}

std::vector<ShapeSpace::Pin> ReachLog::blindSpots() const {
  std::vector<ShapeSpace::Pin> spots;
  for (std::size_t axis = 0; axis < axes_.size(); ++axis) {
    for (const auto& [number, band] : axes_[axis].bands) {
      if (!band.sees.rbegin()->second) spots.push_back({axis, band.largest});
    }
  }
  return spots;
}

void ReachLog::finish(Result& result) const {
  std::vector<std::string> blind;
  const bool seen = std::ranges::any_of(axes_, [](auto& axis) { return axis.reach.largest != 0; });
  for (const auto& [reach, bands] : axes_) {
    if (seen) result.reach.push_back(reach);
    std::optional<std::pair<std::uint64_t, std::uint64_t>> run;
    const auto endRun = [&, name = reach.size] {
      if (run)
        blind.push_back(run->first == run->second
                            ? fmt::format("{}={}", name, run->first)
                            : fmt::format("{} from {} to {}", name, run->first, run->second));
      run.reset();
    };
    for (const auto& [number, band] : bands) {
      if (band.sees.rbegin()->second) {
        endRun();
      } else {
        run = {run ? run->first : band.least, band.largest};
      }
    }
    endRun();
  }
  if (!blind.empty() && !result.failure)
    result.skip(fmt::format("blind at {}: under this profile, zeros would pass there",
                            fmt::join(blind, " and ")));
}

}  // namespace ulpine
