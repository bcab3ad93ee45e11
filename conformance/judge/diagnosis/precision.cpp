#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <bit>

#include "conformance/judge/diagnosis/hypotheses.h"

namespace ulpine {
namespace {

enum class Narrowing { nearest, away, truncated };

double narrowed(double x, int bits, Narrowing how) {
  const Format format{bits, -126, 127};
  if (!std::isfinite(x) || how == Narrowing::nearest) return format.round(x);
  const double steps = x / format.ulp(x);
  return (how == Narrowing::away ? std::round(steps) : std::trunc(steps)) * format.ulp(x);
}

std::string formatsWith(int bits) {
  return bits == 11 ? " (tf32 or f16)" : bits == 8 ? " (bf16)" : "";
}

/// Calls `visit(estimate, got)` for each judged element of each failing probe's first output.
void forEachOutput(const Experiments& experiments,
                   const std::function<void(const Estimate&, double)>& visit) {
  for (const Probe& probe : experiments.failing) {
    for (std::size_t at = 0; at < probe.expected().size(); ++at) {
      const Estimate& estimate = probe.expected()[at];
      if (estimate.judged() && std::abs(estimate.value) <= formatOf(experiments.type).largest())
        visit(estimate, probe.got()[at]);
    }
  }
}

Finding narrowResults(const Experiments& experiments) {
  int gotBits = 0, trueBits = 0;
  const auto bitsOf = [](double x) {
    return std::isfinite(x) && x != 0
               ? 24 - std::countr_zero(std::bit_cast<std::uint32_t>(float(x)) | 1 << 23)
               : 0;
  };
  forEachOutput(experiments, [&](const Estimate& estimate, double got) {
    gotBits = std::max(gotBits, bitsOf(got));
    trueBits = std::max(trueBits, bitsOf(estimate.value));
  });
  if (experiments.type != Type::f32 || gotBits < 8 || gotBits > 16 || trueBits < 24 ||
      experiments.failing.size() < 4)
    return std::nullopt;
  return Cause{"narrow-accumulator", fmt::format("no result has more than {} significant bits{}",
                                                 gotBits, formatsWith(gotBits))};
}

/// Four terms of ±1, whose sums are exact in any format.
bool makeSumsExact(Case& testCase) {
  for (const std::size_t i : floatingInputs(*testCase.op)) {
    int left = i == 0 ? 4 : int(testCase.operands[i].size());
    editEach(testCase.operands[i], [&](double x) {
      return !std::isfinite(x) ? x : left-- > 0 ? std::copysign(1.0, x) : 0;
    });
  }
  return true;
}

/// A narrow sum is wrong on ordinary inputs, by far more than f32's rounding but never grossly.
bool sumsMatter(const Experiments& experiments) {
  const auto inexact = [](const Probe& probe) {
    return probe.trial.measurement.fault->gate != Gate::exact ||
           probe.trial.measurement.maxUlp < 0x1p17;
  };
  return experiments.failsOnOrdinaryInputs() && std::ranges::all_of(experiments.failing, inexact);
}

Finding narrowAccumulator(Experiments& experiments) {
  if (experiments.op.aims.scores) return std::nullopt;  // Its sums cannot be made exact.
  for (const char* format : {"tf32", "f16", "bf16"}) {
    const Profile narrow = experiments.profile.with(std::string("accumulator=") + format);
    if (!experiments.wouldPassUnder(narrow)) continue;
    if (!experiments.curedBy(makeSumsExact) || !sumsMatter(experiments)) return std::nullopt;
    return Cause{
        "narrow-accumulator",
        "sums or their terms are kept in fewer bits than f32: it passes only where they are exact"};
  }
  return std::nullopt;
}

/// With one term there is no sum to blame.
Finding inexactProducts(const Experiments& experiments) {
  const auto single = [](const Probe& probe) { return probe.testCase.family == "one term a row"; };
  if (experiments.op.operands.size() != 3 || std::ranges::none_of(experiments.failing, single) ||
      !experiments.wouldPassUnder(experiments.profile.with("multiplicands=tf32"))) {
    return std::nullopt;
  }
  return Cause{
      "narrow-inputs",
      "even a single product is inexact, as when multiplicands are split into narrow parts"};
}

/// Whether the result is that of the last size, a position, rounded to `bits`, at several
/// positions.
bool roundsPosition(Experiments& experiments, int bits) {
  Case testCase = experiments.smallest().testCase;
  std::uint64_t& offset = testCase.call.sizes.back();
  if (experiments.op.sizes.back().isExtent || experiments.type != Type::f32) return false;
  for (int i = 0; i < 3 && offset < 60000; ++i, offset = 3 * offset + 4) {
    const Outcome outcome = experiments.harness.run(testCase, experiments.smallest().layout);
    Case rounded = testCase;
    rounded.call.sizes.back() = std::uint64_t(narrowed(double(offset), bits, Narrowing::nearest));
    if (outcome.after.empty() ||
        judge(rounded, experiments.expect(rounded), outcome.after, experiments.profile).fault)
      return false;
  }
  return offset != experiments.smallest().testCase.call.sizes.back();
}

Finding directedRounding(const Experiments& experiments) {
  double smaller = 0, wrong = 0;
  forEachOutput(experiments, [&](const Estimate& estimate, double got) {
    const double nearest = formatOf(experiments.type).round(estimate.value);
    wrong += got != nearest;
    smaller += std::abs(got) < std::abs(nearest);
  });
  if (experiments.profile.directed || wrong < 16 || smaller < 0.75 * wrong ||
      !experiments.wouldPassUnder(experiments.profile.with("rounding=directed")))
    return std::nullopt;
  return Cause{"directed-rounding", "it truncates where it should round to nearest"};
}

/// Small results that are multiples of the spacing near 1 were once differences of such numbers.
Finding cancellation(const Experiments& experiments) {
  if (experiments.op.operands.size() != 2 || experiments.op.sizes.size() != 1 ||
      experiments.type != Type::f32)
    return std::nullopt;
  bool coarse = true, anyNonZero = false;
  forEachOutput(experiments, [&](const Estimate& estimate, double got) {
    const double error = std::abs(got - estimate.value);
    if (error <= estimate.bound) return;
    coarse = coarse && error <= 8 * u && std::fmod(got, u / 4) == 0;
    anyNonZero = anyNonZero || got != 0;
  });
  if (!coarse || !anyNonZero) return std::nullopt;
  return Cause{"cancellation",
               "small results are accurate only to the last place of 1: they come from a "
               "difference such as 1 − t"};
}

/// The largest error among those past their bounds, relative to its element's scale.
double worstRelativeError(const Experiments& experiments) {
  double worst = 0;
  forEachOutput(experiments, [&](const Estimate& estimate, double got) {
    const double error = std::abs(got - estimate.value),
                 scale = std::max(
                     {std::abs(estimate.value), estimate.scale, estimate.bound / (1024 * u)});
    if (error <= estimate.bound + formatOf(experiments.type).ulp(estimate.value) / 2 ||
        scale < formatOf(experiments.type).smallestNormal())
      return;
    worst = worse(worst, got == 0 ? 1 : error / scale);
  });
  return worst;
}

}  // namespace

Finding explainNarrowInputs(Experiments& experiments) {
  for (const int bits : {8, 11}) {
    if (!experiments.op.aims.has(Hazard::angle) || !roundsPosition(experiments, bits)) continue;
    return Cause{"narrow-inputs", fmt::format("the position is rounded to {} significant bits{}",
                                              bits, formatsWith(bits))};
  }
  return explainByNarrowing(experiments);
}

Finding explainByNarrowing(const Probes& probes) {
  // All inputs at once, as a matrix unit narrows them; then the multiplicands; then each alone.
  const std::vector<std::size_t> inputs = floatingInputs(probes.op);
  std::vector<std::vector<std::size_t>> choices{inputs};
  if (inputs.size() > 2) choices.push_back({inputs[0], inputs[1]});
  for (std::size_t i = 0; inputs.size() > 1 && i < inputs.size(); ++i)
    choices.push_back({inputs[i]});
  if (!probes.op.scalars.empty()) choices.emplace_back();  // Stands for the scalars.
  for (const auto& chosen : choices) {
    for (const int bits : {11, 8, 4, 5, 6, 7, 9, 10, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22}) {
      for (const Narrowing how : {Narrowing::nearest, Narrowing::away, Narrowing::truncated}) {
        const auto narrow = [&](double x) { return narrowed(x, bits, how); };
        const bool fits = probes.explainedByChange([&](Case& c) {
          for (const std::size_t i : chosen) editEach(c.operands[i], narrow);
          for (float& scalar : chosen.empty() ? std::span(c.call.scalars) : std::span<float>())
            scalar = float(narrow(scalar));
          return true;
        });
        if (!fits) continue;
        std::string names = chosen.empty() ? probes.op.scalars.front().name : "";
        for (const std::size_t i : chosen)
          names += (names.empty() ? "" : " and ") + probes.op.operands[i].name;
        return Cause{"narrow-inputs",
                     fmt::format("{} {} {} to {} significant bits{}", names,
                                 chosen.size() > 1 ? "are" : "is",
                                 how == Narrowing::truncated ? "truncated" : "rounded", bits,
                                 formatsWith(bits))};
      }
    }
  }
  return std::nullopt;
}

Finding explainIntermediates(const Probes& probes) {
  if (probes.type == Type::f32 || probes.profile.in(probes.type).intermediate() > 0 ||
      !probes.explainedByProfile(
          probes.profile.with(fmt::format("intermediates={}", nameOf(probes.type)))))
    return std::nullopt;
  return Cause{
      "narrow-inputs",
      fmt::format("it rounds to {} between steps, as eager PyTorch does, and not only at the end",
                  nameOf(probes.type))};
}

Finding explainPrecision(Experiments& experiments) {
  if (Finding cause = narrowResults(experiments)) return cause;
  if (Finding cause = directedRounding(experiments)) return cause;
  if (Finding cause = explainIntermediates(experiments)) return cause;
  if (Finding cause = inexactProducts(experiments)) return cause;
  if (Finding cause = narrowAccumulator(experiments)) return cause;
  return cancellation(experiments);
}

Finding explainApproximation(Experiments& experiments) {
  const double worst = worstRelativeError(experiments);
  if (!(worst > 0) || experiments.failing.size() < 4) return std::nullopt;
  if (experiments.type != Type::f32 || worst > 0x1p-8 ||
      (!experiments.op.scalars.empty() && !experiments.failsOnOrdinaryInputs()))
    return std::nullopt;
  return Cause{"poor-approximation",
               fmt::format("it is near the truth everywhere, but good to only {} bits: a short "
                           "constant, series or iteration",
                           -std::ilogb(worst) - 1)};
}

std::string weakestProfile(const Probes& probes, bool failsOnOrdinaryInputs) {
  // Roughly from the least widening to the most.
  std::vector<std::string> changes{"rounding=directed", "opencl", "vulkan", "wgsl",
                                   "accumulator=tensor_core"};
  if (failsOnOrdinaryInputs) {
    const std::string stored(nameOf(probes.type));
    if (probes.type != Type::f32)
      changes.insert(changes.begin(), {"probabilities=" + stored, "intermediates=" + stored});
    changes.insert(changes.end(), {"probabilities=f16", "probabilities=bf16", "multiplicands=tf32",
                                   "multiplicands=bf16", "accumulator=tensor_core_fp8",
                                   "accumulator=f16", "accumulator=bf16"});
  }
  for (const std::string& change : changes) {
    if (probes.explainedByProfile(probes.profile.with(change)))
      return probes.profile.with(change).name();
  }
  return "";
}

}  // namespace ulpine
