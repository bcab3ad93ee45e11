// Appends steps on scalars to a `Code`, and folds those whose operands are constants.
#pragma once

#include <unordered_map>

#include "conformance/targets/simulator/code.h"

namespace ulpine::simulator {

struct Scalar {
  Slot slot = 0;
  Number number;
};

/// The scalars of any value, in order: a matrix's by columns.
using Value = std::vector<Scalar>;

class Builder {
 public:
  /// The first of `count` new slots.
  Slot newSlots(std::uint64_t count = 1);
  /// Gives its `out`.
  Scalar emit(Step step);

  Scalar constant(Number number, Bits bits);
  Scalar real(Number number, double x) { return constant(number, number.encode(x)); }
  std::optional<Bits> known(Scalar scalar) const;

  Scalar compute(Opcode opcode, Number result, Scalar a, Scalar b = {}, Scalar c = {});
  /// With a result of the first operand's type.
  Scalar apply(Opcode opcode, Scalar a, Scalar b = {}) { return compute(opcode, a.number, a, b); }
  Scalar apply(Opcode opcode, Scalar a, Bits b) { return apply(opcode, a, constant(a.number, b)); }
  Scalar test(Opcode opcode, Scalar a, Scalar b) { return compute(opcode, boolean, a, b); }
  Scalar test(Opcode opcode, Scalar a, Bits b) { return test(opcode, a, constant(a.number, b)); }
  Scalar select(Scalar condition, Scalar ifTrue, Scalar ifFalse);
  /// Cut short, or extended with zeros or with its sign.
  Scalar resized(Scalar scalar, Number number, bool withSign = false);
  /// Combined from the left.
  Scalar folded(Opcode opcode, const Value& scalars);
  /// The same bits as scalars of another width, the lowest first.
  Value recast(const Value& scalars, Number number);

  /// What a variable's slot holds.
  Scalar fetch(Slot slot, Number number);
  void assign(Slot slot, Scalar scalar);
  /// Once variables may have changed other than by `assign`.
  void forgetVariables() { variables_.clear(); }

  /// Steps go to the prologue, which each workgroup starts with, unless a block is open.
  std::uint32_t openBlock();
  /// Gives its index. Its targets are the caller's to fill in.
  std::uint32_t closeBlock(Block::Exit exit, Scalar selector = {});
  void inPrologue(const std::function<void()>& emitSteps);
  /// Makes the prologue the last block, and the entry.
  void closePrologue();

  /// Counts work that may make no step, so that a small module cannot take long.
  void spend(std::uint64_t work);

  Code code;
  /// Of the steps to come.
  std::uint32_t line = 0;

 private:
  std::vector<Step> prologue_;
  bool open_ = false;
  std::unordered_map<Slot, Bits> constants_{{0, 0}};
  /// What this block has last fetched from each, or assigned to it.
  std::map<Slot, Slot> variables_;
  std::uint64_t work_ = 0;
};

}  // namespace ulpine::simulator
