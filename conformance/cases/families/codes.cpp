// Blocks drawn as codes. That needs no quantiser, and reaches every bit of a packed scale.
#include <algorithm>

#include "conformance/cases/families/families.h"
#include "conformance/data/blocks.h"

namespace ulpine {
namespace {

enum class Scales {
  whole,  ///< Powers of two, so that sums are exact.
  unit,   ///< Of all their bits, for values about 1.
  any     ///< Of every magnitude, from f16's subnormals up. Real weights have those.
};

double reachOf(const Levels& levels) { return std::max(-levels.lowest(), levels.highest()); }

/// For a block whose values are up to `top` times its scale, and should not pass `largest`.
double drawScale(Draft& draft, Scales scales, double top, double largest) {
  Random& random = draft.random;
  const double modest = std::min(largest, 4.0) / top;
  if (scales == Scales::unit) return random.uniform(0.5, 1) * modest;
  if (scales == Scales::whole) {
    // With f16 results, whole weights of up to 2¹² would leave few sums in range.
    const bool staysWhole = draft.domain.largest > 0x1p16 && 2 * top <= largest;
    const double least = !staysWhole ? std::ldexp(1.0, std::ilogb(modest) - 1) : top < 8 ? 2 : 1;
    return least * random.oneOf({1, 1, 2});
  }
  if (random.oneIn(16)) return 0;
  return random.logUniform(std::min(std::max(0x1p-24, draft.domain.smallest), modest),
                           largest / top);
}

void drawBlock(Draft& draft, Scales scales, double largest, const BlockFormat& format,
               std::span<std::byte> block) {
  Random& random = draft.random;
  for (std::byte& byte : block) byte = std::byte(random.word());
  const double topCode = reachOf(*format.codes.levels);
  if (format.scale.levels->values.size() == 1) {
    for (std::size_t group = 0; group < format.groups(); ++group)
      format.groupScales.set(block.data(), group, drawScale(draft, scales, topCode, largest));
    return;
  }
  const double scale =
      drawScale(draft, scales, topCode * reachOf(*format.groupScales.levels), largest);
  const bool mayBeNegative =
      format.scale.levels->lowest() < 0 && (!format.hasMinimum() || scales == Scales::any);
  format.scale.set(block.data(), 0, mayBeNegative ? random.sign() * scale : scale);
  if (!format.hasMinimum()) return;
  // About half of the codes' range, so that values are of both signs.
  const double steps = topCode * random.uniform(0.3, 0.7);
  format.minimum.set(block.data(), 0,
                     std::copysign(scale, format.groupMinimums.levels->highest()) *
                         (scales == Scales::whole ? std::ceil(steps) : steps));
}

void drawBlocks(Draft& draft, Scales scales) {
  for (std::size_t i = 0; i < draft.op().operands.size(); ++i) {
    const Operand& operand = draft.op().operands[i];
    if (!operand.isBlock() || !operand.isRead()) continue;
    Tensor tensor(*operand.fixedType, draft.shapeOf(i));
    const std::size_t width = bytesOf(tensor.type());
    const auto [low, high] = draft.valuesOf(i);
    const double largest =
        std::clamp(std::max(-low, high), 0x1p-10, draft.domain.of(tensor.type()).largest);
    for (auto rest = tensor.editBytes(); !rest.empty(); rest = rest.subspan(width))
      drawBlock(draft, scales, largest, blockFormatOf(tensor.type()), rest.first(width));
    draft.setTensor(i, std::move(tensor));
  }
}

Family ofCodes(std::string name, Scales scales, const std::function<void(Draft&)>& fillOthers) {
  return {std::move(name), [=](Draft& draft) {
            drawBlocks(draft, scales);
            fillOthers(draft);
          }};
}

}  // namespace

Families codeFamilies(const Op& op) {
  const auto hasCodes = [](const Operand& one) { return one.isBlock() && one.isRead(); };
  if (std::ranges::none_of(op.operands, hasCodes)) return {};
  Families families{ofCodes(wholeCodes, Scales::whole, fillSmallIntegers),
                    ofCodes("random codes", Scales::unit, fillBell),
                    ofCodes("codes of every scale", Scales::any, fillBell)};
  if (!op.aims.has(Hazard::terms)) return families;
  const std::vector<Aim>& aims = op.aims.byHazard.at(Hazard::terms);
  const auto plain = std::ranges::find_if(aims, [&](const Aim& aim) {
    return op.operands[aim.operand].isFloating() && !op.operands[aim.operand].isBlock();
  });
  if (plain == aims.end()) return families;
  // The other factor then gives each term an independent sign.
  if (!op.aims.scores) families[1].inputs = Inputs::independent;
  // Each result is one or two weights, so it shows the last bit of their scales.
  families.push_back(ofCodes(singleCodes, Scales::unit, [aim = *plain](Draft& draft) {
    fillBell(draft);
    draft.editRows(aim, [&](Row row) {
      std::ranges::fill(row, 0);
      row[draft.random.below(row.size())] = draft.random.uniform(1, 2);
      if (draft.random.oneIn(2)) row[draft.random.tellingIndex(row.size())] = -1;
    });
  }));
  families.back().sparse = true;
  return families;
}

}  // namespace ulpine
