#include "conformance/targets/simulator/execution/shadow.h"

namespace ulpine::simulator {
namespace {

Bits widened(const Shadow& shadow, Number number) {
  return number.width == 64 && shadow ? ~Bits(0) : shadow.bits;
}

Bits undefinedBits(const Operation& operation, Form form, const std::array<Cell, 3>& operands) {
  constexpr Bits all = ~Bits(0);
  const auto& [a, b, c] = operands;
  const Bits x = widened(a.shadow, form.operand), y = widened(b.shadow, form.operand);
  const auto isZero = [&](const Cell& cell) {
    return !cell.shadow &&
           (form.operand.isFloat() ? cell.value & ~form.operand.signBit() : cell.value) == 0;
  };
  // A stray read gives 0 or another element, which is as finite as the inputs are.
  const auto isFinite = [](const Cell& cell) { return cell.shadow.origin.reason == Origin::stray; };
  switch (operation.spread) {
    case Spread::everywhere: break;
    case Spread::inPlace: return x | y;
    case Spread::conjunction: return (x | y) & (a.value | x) & (b.value | y);
    case Spread::disjunction: return (x | y) & (~a.value | x) & (~b.value | y);
    case Spread::moved: {
      Bits moved = all;
      if (!b.shadow) operation.apply(form, moved, x, b.value);
      return moved;
    }
    case Spread::product:
      if (isZero(a) || isZero(b)) return 0;
      [[fallthrough]];
    case Spread::upwards: return (x | y) | -(x | y);
    case Spread::floatProduct:
      return (isZero(a) && isFinite(b)) || (isZero(b) && isFinite(a)) ? 0 : all;
    case Spread::bounded: return b.shadow || b.value == 0 ? all : all >> std::countl_zero(b.value);
    case Spread::selection: {
      const Bits first = widened(b.shadow, form.result), second = widened(c.shadow, form.result);
      if (a.shadow) return first | second | (b.value ^ c.value);
      return a.value != 0 ? first : second;
    }
  }
  return all;
}

}  // namespace

Shadow spread(const Operation& operation, Form form, const std::array<Cell, 3>& operands) {
  const Bits bits = undefinedBits(operation, form, operands) & form.result.mask();
  if (bits == 0) return {};
  const auto& [a, b, c] = operands;
  const bool choseLast = operation.spread == Spread::selection && !a.shadow && a.value == 0;
  // An origin that may give NaN must not hide behind one that cannot.
  const bool byFirst = a.shadow && !(b.shadow && a.shadow.origin.reason == Origin::stray);
  const Origin origin = (byFirst ? a : b.shadow && !choseLast ? b : c).shadow.origin;
  return {form.result.width == 64 ? allBitsOf(form.result) : std::uint32_t(bits), origin};
}

}  // namespace ulpine::simulator
