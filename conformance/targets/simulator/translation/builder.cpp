#include "conformance/targets/simulator/translation/builder.h"

#include <utility>

#include "conformance/targets/simulator/translation/declarations.h"

namespace ulpine::simulator {
namespace {

constexpr std::uint64_t mostSteps = 1 << stepBits, mostSlots = 1 << 20, mostWork = 1 << 23;

[[noreturn]] void refuseSize() { lacks("room for over a million scalars or steps, once inlined"); }

}  // namespace

void Builder::spend(std::uint64_t work) {
  if (work > mostWork - work_) refuseSize();
  work_ += work;
}

Slot Builder::newSlots(std::uint64_t count) {
  if (count > mostSlots - code.slots) refuseSize();
  return std::exchange(code.slots, code.slots + count);
}

Scalar Builder::emit(Step step) {
  if (code.steps.size() + prologue_.size() + 2 >= mostSteps) refuseSize();
  step.line = line;
  (open_ ? code.steps : prologue_).push_back(step);
  return {step.out, step.form.result};
}

Scalar Builder::constant(Number number, Bits bits) {
  bits &= number.mask();
  if (!code.constants.contains(bits)) {
    const Slot slot = newSlots();
    constants_[code.constants[bits] = slot] = bits;
  }
  return {code.constants.at(bits), number};
}

std::optional<Bits> Builder::known(Scalar scalar) const {
  const auto found = constants_.find(scalar.slot);
  return found == constants_.end() ? std::nullopt : std::optional(found->second);
}

Scalar Builder::compute(Opcode opcode, Number result, Scalar a, Scalar b, Scalar c) {
  const Operation& operation = *findOperation(opcode);
  const Form form{result, a.number};
  const auto x = known(a), y = known(b), z = known(c);
  if (Bits bits = 0; x && y && z && !operation.apply(form, bits, *x, *y, *z))
    return constant(result, bits);
  if (x && opcode == spv::OpSelect) return *x != 0 ? b : c;
  return emit({Step::Kind::compute, form, newSlots(), {a.slot, b.slot, c.slot}, &operation});
}

Scalar Builder::select(Scalar condition, Scalar ifTrue, Scalar ifFalse) {
  return compute(spv::OpSelect, ifTrue.number, condition, ifTrue, ifFalse);
}

Scalar Builder::resized(Scalar scalar, Number number, bool withSign) {
  if (number.width == scalar.number.width ||
      (number.width > scalar.number.width && !withSign && number.width < 64))
    return {scalar.slot, number};
  return compute(withSign ? spv::OpSConvert : spv::OpUConvert, number, scalar);
}

Scalar Builder::folded(Opcode opcode, const Value& scalars) {
  Scalar all = scalars.at(0);
  for (std::size_t i = 1; i < scalars.size(); ++i) all = apply(opcode, all, scalars[i]);
  return all;
}

Value Builder::recast(const Value& scalars, Number number) {
  const unsigned from = scalars.at(0).number.width, to = number.width;
  Value result;
  for (std::size_t bit = 0; bit < scalars.size() * from; bit += to) {
    Value pieces;
    for (unsigned filled = 0; filled < to; filled += from) {
      Scalar piece = scalars.at((bit + filled) / from);
      if (bit % from != 0) piece = apply(spv::OpShiftRightLogical, piece, bit % from);
      piece = resized(piece, number);
      pieces.push_back(filled == 0 ? piece : apply(spv::OpShiftLeftLogical, piece, filled));
    }
    result.push_back(folded(spv::OpBitwiseOr, pieces));
  }
  return result;
}

Scalar Builder::fetch(Slot slot, Number number) {
  if (!variables_.contains(slot)) {
    const Scalar fetched = emit({Step::Kind::fetch, {number}, newSlots(), {slot}});
    variables_[slot] = fetched.slot;
  }
  return {variables_.at(slot), number};
}

void Builder::assign(Slot slot, Scalar scalar) {
  emit({Step::Kind::assign, {scalar.number}, slot, {scalar.slot}});
  variables_[slot] = scalar.slot;
}

std::uint32_t Builder::openBlock() {
  open_ = true;
  forgetVariables();
  code.blocks.push_back({std::uint32_t(code.steps.size())});
  return code.blocks.size() - 1;
}

std::uint32_t Builder::closeBlock(Block::Exit exit, Scalar selector) {
  code.blocks.back().last = code.steps.size();
  code.blocks.back().exit = exit;
  emit({.kind = Step::Kind::leave, .in = {selector.slot}});
  open_ = false;
  return code.blocks.size() - 1;
}

void Builder::inPrologue(const std::function<void()>& emitSteps) {
  const bool wasOpen = std::exchange(open_, false);
  auto variables = std::exchange(variables_, {});
  emitSteps();
  variables_ = std::move(variables);
  open_ = wasOpen;
}

void Builder::closePrologue() {
  code.entry = openBlock();
  code.steps.insert(code.steps.end(), prologue_.begin(), prologue_.end());
  prologue_.clear();
  code.blocks[closeBlock(Block::Exit::branch)].targets = {0};
}

}  // namespace ulpine::simulator
