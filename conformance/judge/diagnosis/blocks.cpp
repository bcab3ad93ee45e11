// Faults in reading a block format, and factors that are narrowed without a word.
#include <fmt/format.h>
#include <algorithm>
#include <array>

#include "conformance/cases/families/families.h"
#include "conformance/data/blocks.h"
#include "conformance/judge/diagnosis/hypotheses.h"

namespace ulpine {
namespace {

/// Sets these numbers to `level` in every block, but for one that is `kept`.
Change levelling(std::size_t operand, const Numbers& numbers, double level,
                 std::size_t kept = SIZE_MAX) {
  return [=, &numbers](Case& testCase) {
    const std::size_t width = bytesOf(testCase.operands[operand].type());
    for (auto rest = testCase.operands[operand].editBytes(); !rest.empty();
         rest = rest.subspan(width)) {
      for (std::size_t i = 0; i < numbers.places.size(); ++i) {
        if (i != kept) numbers.set(rest.data(), i, level);
      }
    }
    return true;
  };
}

/// A case at the smallest shape whose codes are new and whose sums are exact.
Case freshCodes(const Experiments& experiments, const Profile& profile, std::uint64_t seed) {
  const Op& op = experiments.op;
  const auto family =
      std::size_t(std::ranges::find(op.families, wholeCodes, &Family::name) - op.families.begin());
  return makeCase(op, experiments.type, Domain(experiments.type, profile),
                  {experiments.smallest().testCase.call.sizes, family, seed, seed});
}

/// The groups that each bring the fault back on many draws, if no other does on any.
std::vector<std::size_t> guiltyGroups(Experiments& experiments, std::size_t operand,
                                      const Numbers& numbers, double level) {
  constexpr int draws = 16;
  std::vector<std::size_t> groups;
  if (experiments.op.work(experiments.smallest().testCase.call.sizes) > 0x1p14) return groups;
  for (std::size_t group = 0; group < numbers.places.size(); ++group) {
    int failures = 0;
    for (int draw = 0; draw < draws; ++draw) {
      Case testCase = freshCodes(experiments, experiments.profile, draw);
      levelling(operand, numbers, level, group)(testCase);
      failures += experiments.run(testCase, experiments.smallest().layout).failed();
    }
    if (failures > 0 && failures < draws / 4) return {};
    if (failures > 0) groups.push_back(group);
  }
  return groups;
}

/// It is right once all of one kind of number are alike.
Finding misread(Experiments& experiments, std::size_t operand, const Numbers& numbers, double level,
                const char* what) {
  if (numbers.levels->values.size() == 1 ||
      !experiments.curedBy(levelling(operand, numbers, level)))
    return std::nullopt;
  const std::vector<std::size_t> groups = guiltyGroups(experiments, operand, numbers, level);
  const bool isSome = !groups.empty() && groups.size() < numbers.places.size();
  return Cause{"block-field",
               fmt::format("it misreads {} in {}{}: it passes once those are all {}", what,
                           experiments.op.operands[operand].name,
                           isSome ? fmt::format(", for group {} of each block, from 0",
                                                fmt::join(groups, " and "))
                                  : "",
                           level)};
}

}  // namespace

Finding explainBlocks(Experiments& experiments) {
  // Plain scales would also cure a fault of range or of rounding, which small whole ones do not
  // show.
  const auto failsOnWholeCodes = [](const Probe& probe) {
    return probe.testCase.family == wholeCodes;
  };
  if (std::ranges::none_of(experiments.failing, failsOnWholeCodes)) return std::nullopt;
  for (std::size_t i = 0; i < experiments.op.operands.size(); ++i) {
    const Operand& operand = experiments.op.operands[i];
    if (!operand.isBlock()) continue;
    const BlockFormat& format = blockFormatOf(*operand.fixedType);
    if (Finding cause = misread(experiments, i, format.groupMinimums, 0, "the packed minimums"))
      return cause;
    if (Finding cause = misread(experiments, i, format.minimum, 0, "the blocks' minimums"))
      return cause;
    if (Finding cause = misread(experiments, i, format.groupScales, 1, "the packed scales"))
      return cause;
    if (Finding cause = misread(experiments, i, format.scale, 1, "the blocks' scales"))
      return cause;
  }
  return std::nullopt;
}

Finding explainNarrowFactors(Experiments& experiments) {
  if (!hasFamily(experiments.op, wholeCodes) || experiments.profile.quantiser != Quantiser::none ||
      !experiments.failsOnOrdinaryInputs())
    return std::nullopt;
  const Profile halves = experiments.profile.with(
      experiments.type == Type::bf16 ? "multiplicands=bf16" : "multiplicands=f16");
  const auto isSingle = [](const Probe& probe) { return probe.testCase.family == singleCodes; };
  if (experiments.wouldPassUnder(halves)) {
    if (std::ranges::none_of(experiments.failing, isSingle)) return std::nullopt;
    return Cause{"narrow-inputs",
                 "it decodes or multiplies in 16 bits, and its profile does not say so",
                 halves.name()};
  }
  for (const char* name : {"q8_0", "q8_K", "q8_1"}) {
    const Profile profile = experiments.profile.with(fmt::format("multiplicands={}", name));
    // A small fault in the weights would be within such a profile too, but not on inputs that the
    // quantiser keeps exact.
    const auto passes = [&](std::uint64_t seed) {
      return tryCase(experiments.harness, freshCodes(experiments, profile, seed),
                     experiments.smallest().layout, profile)
          .passed();
    };
    if (!experiments.explainedByProfile(profile) ||
        !std::ranges::all_of(std::array{1, 2, 3}, passes))
      continue;
    return Cause{"narrow-inputs", "it quantises its activations, and its profile does not say so",
                 profile.name()};
  }
  return std::nullopt;
}

}  // namespace ulpine
