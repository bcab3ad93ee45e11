#include "conformance/cases/shown_sizes.h"

#include <algorithm>
#include <set>

namespace ulpine {
namespace {

/// Axis `axis` of input number `input` shows `size`, once the sizes before it are known.
struct Clue {
  std::size_t size, input, axis;
  const Syntax* extent;
};

std::vector<Clue> cluesOf(const Op& op) {
  std::vector<Clue> clues;
  const auto offer = [&](std::size_t input, std::size_t axis, const Syntax& extent) {
    std::set<std::size_t> unknown;
    forEachPart(extent, [&](const Syntax& part) {
      if (part.kind == Syntax::Kind::size &&
          std::ranges::count(clues, std::size_t(part.id), &Clue::size) == 0)
        unknown.insert(part.id);
    });
    if (unknown.size() == 1) clues.push_back({*unknown.begin(), input, axis, &extent});
  };
  for (std::size_t round = 0; round <= op.sizes.size(); ++round) {
    std::size_t input = 0;
    for (const Operand& operand : op.operands) {
      for (std::size_t axis = 0; operand.isRead() && axis < operand.extents.size(); ++axis) {
        const Syntax& extent = operand.extents[axis];
        // After a floor, several values of a size would give the same extent.
        const bool rounds = anyPart(extent, [](const Syntax& part) {
          return part.kind == Syntax::Kind::operation && part.op >= Operator::remainder;
        });
        if (round == 0 ? extent.kind == Syntax::Kind::size : !rounds) offer(input, axis, extent);
      }
      input += operand.isRead();
    }
  }
  return clues;
}

}  // namespace

std::vector<std::size_t> hiddenSizesOf(const Op& op) {
  const std::vector<Clue> clues = cluesOf(op);
  std::vector<std::size_t> hidden;
  for (std::size_t size = 0; size < op.sizes.size(); ++size) {
    if (std::ranges::count(clues, size, &Clue::size) == 0) hidden.push_back(size);
  }
  return hidden;
}

Sizes sizesShownBy(const Op& op, const std::vector<Shape>& shapes, const Sizes& hidden) {
  Sizes sizes(op.sizes.size());
  auto given = hidden.begin();
  for (const std::size_t size : hiddenSizesOf(op)) sizes[size] = *given++;
  for (const auto& [size, input, axis, extent] : cluesOf(op)) {
    const auto at = [&, size = size, extent = extent](std::uint64_t value) {
      return sizes[size] = value, valueAt(*extent, sizes);
    };
    const auto length = double(shapes.at(input).at(axis));
    const double sign = at(2) >= at(1) ? 1 : -1;
    std::uint64_t low = 0;
    for (std::uint64_t step = std::uint64_t(1) << 40; step != 0; step /= 2)
      low += sign * (at(low + step) - length) <= 0 ? step : 0;
    sizes[size] = low;
  }
  return sizes;
}

}  // namespace ulpine
