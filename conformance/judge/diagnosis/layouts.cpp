#include <fmt/format.h>
#include <algorithm>
#include <map>

#include "conformance/judge/diagnosis/hypotheses.h"

namespace ulpine {
namespace {

/// For each element of an array of this `shape`, where a kernel finds it that takes two of the axes
/// to lie the other way round in memory.
std::vector<std::size_t> placesTransposed(const Shape& shape, std::size_t first,
                                          std::size_t second) {
  Box box = boxOf(shape);
  std::swap(box[first], box[second]);
  Strides taken = denseStrides(box);
  std::swap(taken[first], taken[second]);
  std::vector<std::size_t> places(std::size_t(volumeOf(box)));
  for (Runs runs(boxOf(shape), {denseStrides(boxOf(shape)), taken}); runs.next();) {
    for (std::ptrdiff_t i = 0; i < runs.length(); ++i)
      places[runs.offset(0) + i * runs.step(0)] = runs.offset(1) + i * runs.step(1);
  }
  return places;
}

void readFrom(Tensor& tensor, const std::vector<std::size_t>& places) {
  const Tensor before = tensor;
  for (std::size_t at = 0; at < places.size(); ++at) tensor.set(at, before[places[at]]);
}

/// A last axis that is some parts side by side, as heads are, or the halves that rope pairs.
struct Split {
  /// That of a size, or else a number.
  std::optional<std::size_t> size;
  std::uint64_t number;
  /// Whether that counts the parts, or is the length of each.
  bool counts;

  /// Where a kernel finds each element if it takes the parts to alternate; empty if they do not
  /// fit.
  std::vector<std::size_t> placesIn(const Case& testCase, std::size_t operand) const {
    const std::size_t length = testCase.op->operands[operand].shapeAt(testCase.call.sizes).back(),
                      value = size ? testCase.call.sizes[*size] : number;
    if (value == 0 || length % value != 0) return {};
    const std::size_t parts = counts ? value : length / value;
    return placesTransposed({testCase.operands[operand].size() / length, parts, length / parts}, 1,
                            2);
  }
};

std::vector<Split> splitsOf(const Op& op) {
  std::vector<Split> splits;
  for (const bool counts : {true, false}) {
    for (std::size_t size = 0; size < op.sizes.size(); ++size) splits.push_back({size, 0, counts});
    for (const std::uint64_t number : {2, 3, 4, 6, 8, 12, 16, 32})
      splits.push_back({{}, number, counts});
  }
  return splits;
}

bool fitsInterleaved(const Probes& probes, const Split& split,
                     const std::vector<std::size_t>& operands) {
  return probes.explainedBy([&](Case testCase) -> std::optional<Expectation> {
    const Op& op = *testCase.op;
    testCase.inputs = Inputs::any;
    for (const std::size_t i : operands) {
      const std::vector<std::size_t> places = split.placesIn(testCase, i);
      if (places.empty()) return std::nullopt;
      if (op.operands[i].isRead()) readFrom(testCase.operands[i], places);
    }
    Expectation expectation = testCase.expect(probes.profile);
    for (std::size_t output = 0; output < expectation.size(); ++output) {
      if (std::ranges::count(operands, op.writtenOperand(output)) == 0) continue;
      const std::vector<Estimate> before = expectation[output].elements;
      const std::vector<std::size_t> places = split.placesIn(testCase, op.writtenOperand(output));
      for (std::size_t at = 0; at < before.size(); ++at)
        expectation[output].elements[places[at]] = before[at];
    }
    return expectation;
  });
}

/// Each floating operand alone; all whose last axes are alike; and all that have one shape.
std::vector<std::vector<std::size_t>> groupsOf(const Op& op) {
  std::map<std::vector<std::string>, std::vector<std::size_t>> alike;
  std::vector<std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    if (!op.operands[i].isFloating()) continue;
    const std::vector<std::string> extents = op.operands[i].extentTexts();
    groups.push_back({i});
    alike[extents].push_back(i);
    alike[{"", extents.back()}].push_back(i);
  }
  for (const auto& [extents, group] : alike) {
    if (std::ranges::count(groups, group) == 0) groups.push_back(group);
  }
  return groups;
}

}  // namespace

Finding explainTransposition(const Probes& probes) {
  for (const std::size_t i : floatingInputs(probes.op)) {
    const Operand& operand = probes.op.operands[i];
    for (std::size_t second = 1; second < operand.extents.size(); ++second) {
      for (std::size_t first = 0; first < second; ++first) {
        if (!probes.explainedByChange([&](Case& c) {
              readFrom(c.operands[i],
                       placesTransposed(operand.shapeAt(c.call.sizes), first, second));
              return true;
            }))
          continue;
        std::vector<std::string> extents = operand.extentTexts();
        std::swap(extents[first], extents[second]);
        return Cause{"formula-variant", fmt::format("{} is read transposed, as if it were [{}]",
                                                    operand.name, fmt::join(extents, ","))};
      }
    }
  }
  return std::nullopt;
}

Finding explainInterleaving(const Probes& probes) {
  const Op& op = probes.op;
  if (!op.formula || op.isDeep()) return std::nullopt;
  for (const std::vector<std::size_t>& group : groupsOf(op)) {
    for (const Split& split : splitsOf(op)) {
      if (!fitsInterleaved(probes, split, group)) continue;
      std::vector<std::string> names(group.size());
      std::ranges::transform(group, names.begin(),
                             [&](std::size_t i) { return op.operands[i].name; });
      const std::string value =
          split.size ? op.sizes[*split.size].name : std::to_string(split.number);
      return Cause{
          "formula-variant",
          fmt::format("it has another layout along the last axis of {}: {} take turns, where "
                      "they should lie side by side",
                      fmt::join(names, " and "),
                      split.counts ? value + " heads or parts" : "heads or parts of " + value)};
    }
  }
  return std::nullopt;
}

}  // namespace ulpine
