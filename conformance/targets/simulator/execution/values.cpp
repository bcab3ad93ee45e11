// Steps on registers alone.
#include "conformance/targets/simulator/execution/machine.h"

namespace ulpine::simulator {

Cell Machine::undefined(const Step& step, Number number, Lane lane, Origin::Reason reason) const {
  return {0, {allBitsOf(number), {indexOf(step), lane, reason}}};
}

Cell Machine::applied(const Step& step, Lane lane, const std::array<Cell, 3>& operands) const {
  const auto& [a, b, c] = operands;
  Cell result;
  const bool misused = step.operation->apply(step.form, result.value, a.value, b.value, c.value);
  if (a.shadow || b.shadow || c.shadow)
    result.shadow = spread(*step.operation, step.form, operands);
  if (!misused) return result;
  Cell lost = undefined(step, step.form.result, lane, Origin::misuse);
  if (result.shadow) lost.shadow.origin = result.shadow.origin;
  return lost;
}

void Machine::compute(const Step& step, Lanes lanes) {
  const auto [a, b, c] = step.in;
  const auto isDefined = [&](Slot slot) { return !registers_.anyUndefined(slot, lanes); };
  if (isDefined(a) && isDefined(b) && isDefined(c) &&
      !step.operation->run(step.form, lanes, registers_.define(step.out, lanes),
                           {registers_.values(a), registers_.values(b), registers_.values(c)}))
    return;
  cost_ += 8 * lanes.size();
  for (const Lane lane : lanes) {
    const std::array operands{registers_.cell(a, lane), registers_.cell(b, lane),
                              registers_.cell(c, lane)};
    registers_.set(step.out, lane, applied(step, lane, operands));
  }
}

Cell Machine::fetched(const Step& step, Slot slot, Number number, Lane lane) const {
  Cell cell = registers_.cell(slot, lane);
  cell.shadow.bits &= allBitsOf(number);
  if (cell.shadow && cell.shadow.origin.reason == Origin::none)
    cell.shadow.origin = {indexOf(step), lane, Origin::unwritten};
  return cell;
}

void Machine::copy(const Step& step, Lanes lanes) {
  if (registers_.anyUndefined(step.in[0], lanes)) {
    cost_ += 2 * lanes.size();
    for (const Lane lane : lanes)
      registers_.set(step.out, lane, fetched(step, step.in[0], step.form.result, lane));
    return;
  }
  const Bits* const from = registers_.values(step.in[0]);
  Bits* const to = registers_.define(step.out, lanes);
  if (lanes.back() - lanes.front() + 1U == lanes.size()) {
    std::copy_n(from + lanes.front(), lanes.size(), to + lanes.front());
  } else {
    for (const Lane lane : lanes) to[lane] = from[lane];
  }
}

}  // namespace ulpine::simulator
