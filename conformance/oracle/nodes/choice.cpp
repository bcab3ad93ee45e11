#include "conformance/oracle/nodes/choice.h"

#include "conformance/oracle/nodes/rule.h"

namespace ulpine {
namespace {

std::string_view derivationOfChoice(const Node& node) {
  return node.isIndexing
             ? ""
             : R"(Comparing, selecting and taking a maximum do not round. But where two values are within their bounds
of each other, or one is that near a whole number, a kernel may take either side. H then reaches
from one outcome to the far end of the other.)";
}

/// A whole number that a kernel may find up to `worst` away, and typically `likely`.
Cell stepped(double value, double worst, double likely) {
  if (std::isnan(value) || !(worst < infinity)) return Cell::anything(value);
  return worst == 0 ? Cell::exact(value) : Cell::within(value, worst, likely);
}

/// Far enough out that the working limit's 16σ, on both sides and with drift, stays inside.
constexpr double sigmasInDoubt = 64;

Cell compared(Operator op, const Cell& a, const Cell& b) {
  const double gap = std::abs(a.value - b.value), doubt = a.bound + b.bound;
  const bool close = doubt > 0 && !(gap > doubt) && !(a.least() > b.value + b.bound) &&
                     !(b.least() > a.value + a.bound);
  return stepped(calculate(op, std::array{a.value, b.value}), close,
                 close && !(gap > sigmasInDoubt * (a.typical + b.typical)));
}

Cell roundedToWhole(Operator op, const Cell& x) {
  const auto at = [&](double shift) { return calculate(op, std::array{x.value + shift}); };
  const auto reach = [&](double step) {
    return step == 0 ? 0 : std::max(at(step) - at(0), at(0) - at(-step));
  };
  return stepped(at(0), reach(x.bound), reach(std::min(x.bound, sigmasInDoubt * x.typical)));
}

Cell remainderOf(const Cell& a, const Cell& b, const Profile& profile) {
  const double value = std::fmod(a.value, b.value), size = std::abs(b.value);
  if (a.bound + b.bound == 0 && isWhole(a.value) && isWhole(b.value)) return stepped(value, 0, 0);
  // As a − b·trunc(a/b), whose quotient may fall on the other side of a whole number.
  const double error =
      a.bound + std::abs(a.value) * (b.bound / size + profile.division() + 2 * profile.rounding());
  const bool wraps = std::min(std::abs(value), size - std::abs(value)) <= error;
  return stepped(value, error + (wraps ? size : 0), error + (wraps ? size : 0));
}

/// A condition is in doubt if its bound reaches the other side of 0.
bool isInDoubt(const Cell& condition) {
  return condition.bound > 0 && condition.bound >= std::abs(condition.value);
}

Cell selected(const Cell& condition, const Cell& a, const Cell& b) {
  if (std::isnan(condition.value)) return Cell::anything(notANumber);
  const bool holds = condition.value != 0;
  return isInDoubt(condition) ? either(holds ? a : b, holds ? b : a, condition.typical > 0)
         : holds              ? a
                              : b;
}

Cell logical(Operator op, const Cell& a, const Cell& b) {
  const auto settles = [&](const Cell& side) {
    return !isInDoubt(side) && !std::isnan(side.value) &&
           (side.value != 0) == (op == Operator::either);
  };
  const bool close =
      (op == Operator::negation || (!settles(a) && !settles(b))) && (isInDoubt(a) || isInDoubt(b));
  return stepped(calculate(op, std::array{a.value, b.value}), close,
                 close && a.typical + b.typical > 0);
}

Cell chosen(Operator op, const Cell& a, const Cell& b, const Profile& profile) {
  using enum Operator;
  switch (op) {
    case min:
    case max: {
      Best best(op == max ? 1 : -1);
      best.offer(b);
      best.offer(a);
      return best.result();
    }
    case abs:
      return {std::abs(a.value),
              a.bound,
              a.bound > 0 ? std::abs(a.value) : a.magnitude,
              a.typical,
              std::min(a.terms, 1.0F),
              0};
    case floor:
    case ceil:
    case round: return roundedToWhole(op, a);
    case remainder: return remainderOf(a, b, profile);
    case both:
    case Operator::either:
    case negation: return logical(op, a, b);
    default: return compared(op, a, b);
  }
}

void evaluateChoice(const Node& node, const Box& box, Evaluator& evaluator, const Cells& out) {
  for (const std::size_t side : {1, 2}) {
    if (evaluator.passesOver(node, 3 - side))
      return forEachCell(
          box, [](Cell& y, const Cell& x) { y = x; }, out,
          evaluator.cellsOf(node.arguments[side], box));
  }
  const std::vector<Cells> arguments = evaluator.argumentsOf(node, box);
  const Cells &first = arguments.front(), &last = arguments.back();
  if (node.op == Operator::select) {
    forEachCell(
        box,
        [](Cell& y, const Cell& condition, const Cell& a, const Cell& b) {
          y = selected(condition, a, b);
        },
        out, first, arguments[1], last);
  } else if (node.isIndexing && node.op != Operator::min && node.op != Operator::max &&
             node.op != Operator::abs) {
    forEachCell(
        box,
        [&](Cell& y, const Cell& a, const Cell& b) {  // A kernel does these on integers.
          const double value = calculate(node.op, std::array{a.value, b.value});
          const double error = double(float(value)) == value ? 0 : 2 * u * std::abs(value);
          y = stepped(value, error, error);
        },
        out, first, last);
  } else {
    forEachCell(
        box,
        [&](Cell& y, const Cell& a, const Cell& b) {
          y = chosen(node.op, a, b, evaluator.setting.profile);
        },
        out, first, last);
  }
}

}  // namespace

Cell either(Cell chosen, const Cell& other, bool likely) {
  const double gap = chosen.value == other.value ? 0 : std::abs(other.value - chosen.value);
  if (!(gap < infinity))
    return likely ? Cell::anything(chosen.value)
                  : Cell::within(chosen.value, infinity, chosen.typical);
  const double least = std::min(chosen.least(), other.least());
  // One side may be 2⁵³ times the other, whose bound a plain sum would round away.
  chosen.bound = (gap + other.bound + chosen.bound) * (1 + 0x1p-40);
  if (likely) chosen.typical += gap + other.typical;
  chosen.terms = std::max(chosen.terms, other.terms);
  chosen.setFloor(least);
  return chosen;
}

Cell Best::result() const {
  if (std::isnan(best_)) return Cell::anything(best_);
  const double bound = reach_ > best_ ? std::max(bound_, reach_ - best_) : bound_;
  if (bound == 0) return Cell::exact(sign_ * best_);
  Cell made = Cell::within(
      sign_ * best_, bound,
      typicalReach_ > best_ ? std::max(typical_, (typicalReach_ - best_) / 16) : typical_);
  if (sign_ > 0) made.setFloor(floor_);
  return made;
}

const Rule choiceRule{
    .evaluate = evaluateChoice, .derivation = derivationOfChoice, .hazards = [](const Node& node) {
      return node.isIndexing || node.op == Operator::select ? std::vector<Hazard>()
                                                            : std::vector{Hazard::threshold};
    }};

}  // namespace ulpine
