// Functions, their blocks and their branches. Every call is inlined.
#include <algorithm>

#include "conformance/targets/simulator/translation/translator.h"

namespace ulpine::simulator {
namespace {

constexpr std::size_t mostCallers = 128;
constexpr Id afterCall = 0;

bool endsBlock(spv::Op op) {
  return (op >= spv::OpBranch && op <= spv::OpUnreachable) || op == spv::OpTerminateInvocation;
}

}  // namespace

std::vector<Id> Translator::targetsOf(const Instruction& terminator,
                                      std::vector<Bits>& values) const {
  const Words& words = terminator.operands;
  if (terminator.op == spv::OpBranch) return {words.at(0)};
  if (terminator.op == spv::OpBranchConditional) {
    values = {0};
    return {words.at(2), words.at(1)};
  }
  if (terminator.op != spv::OpSwitch) return {};
  const Number selector = typeOf(module_.definitionOf(words.at(0)).type).number;
  const bool wide = selector.width == 64;
  std::vector<Id> targets;
  for (std::size_t at = 2; at < words.size(); at += wide ? 3 : 2) {
    values.push_back((words[at] | (wide ? Bits(words.at(at + 1)) << 32 : 0)) & selector.mask());
    targets.push_back(words.at(at + (wide ? 2 : 1)));
  }
  targets.push_back(words.at(1));
  return targets;
}

// Reverse post-order, in which a header's merge block is visited first and so ends up last.
std::vector<Id> Translator::structuredOrder(const Frame& frame, Id first) const {
  std::vector<Id> order;
  std::set<Id> seen;
  std::vector<std::pair<Id, std::vector<Id>>> path;  // Each with its successors yet to visit.
  const auto enter = [&](Id label) {
    if (!seen.insert(label).second) return;
    std::vector<Bits> ignored;
    std::vector<Id> next = targetsOf(frame.bodies.at(label).back(), ignored);
    for (const Instruction& merge : frame.bodies.at(label)) {
      if (merge.op == spv::OpLoopMerge) next.push_back(merge.operands.at(1));
      if (merge.op == spv::OpLoopMerge || merge.op == spv::OpSelectionMerge)
        next.push_back(merge.operands.at(0));
    }
    path.emplace_back(label, std::move(next));
  };
  for (enter(first); !path.empty();) {
    auto& [label, next] = path.back();
    if (next.empty()) {
      order.push_back(label);
      path.pop_back();
      continue;
    }
    const Id successor = next.back();
    next.pop_back();
    enter(successor);
  }
  std::ranges::reverse(order);
  return order;
}

Value Translator::fetchAll(Slot first, const Type& type) {
  Value value = scalarsOf(type);
  for (Scalar& scalar : value) scalar = fetch(first++, scalar.number);
  return value;
}

// Every lane feeds the phis of every target: one that goes elsewhere is fed again on its way there.
void Translator::feedPhis(Frame& frame, Id from, Id to, const Instruction& terminator) {
  // On each of its two edges the condition is known, even if it was undefined. That is how `a && b`
  // comes to false.
  std::map<Id, bool> truths;
  if (const Words& ways = terminator.operands;
      terminator.op == spv::OpBranchConditional && ways[1] != ways[2]) {
    truths[ways[0]] = to == ways[1];
    const Instruction& condition = module_.definitionOf(ways[0]);
    if (condition.op == spv::OpLogicalNot) truths[condition.operands.at(0)] = to != ways[1];
  }
  spend(frame.bodies.at(to).size() / 16);
  for (const Instruction& phi : frame.bodies.at(to)) {
    if (phi.op != spv::OpPhi) continue;
    const std::uint64_t count = typeOf(phi.type).scalars;
    if (!frame.phis.contains(phi.result)) frame.phis[phi.result] = newSlots(count);
    std::size_t at = 0;
    while (phi.operands.at(at + 1) != from) at += 2;
    const Id source = phi.operands[at];
    const Value value =
        truths.contains(source) ? Value{constant(boolean, truths[source])} : valueOf(source);
    for (Slot i = 0; i < count; ++i) assign(frame.phis[phi.result] + i, value.at(i));
  }
}

void Translator::translateExit(Frame& frame, Id label, const Instruction& terminator) {
  std::vector<Bits> values;
  std::vector<Id> targets = targetsOf(terminator, values);
  Scalar selector = values.empty() ? Scalar() : scalarOperand(terminator, 0);
  if (const auto bits = known(selector); bits && !values.empty()) {
    targets = {targets[std::ranges::find(values, *bits) - values.begin()]};
    values.clear();
    selector = {};
  }
  for (const Id target : std::set(targets.begin(), targets.end()))
    feedPhis(frame, label, target, terminator);
  if (terminator.op == spv::OpReturnValue) {
    const Value value = operand(terminator, 0);
    for (Slot i = 0; i < frame.resultType->scalars; ++i) assign(frame.result + i, value.at(i));
  }
  if (terminator.op == spv::OpReturn || terminator.op == spv::OpReturnValue) targets = {afterCall};
  const std::uint32_t block =
      closeBlock(targets.empty() ? Block::Exit::unreachable : Block::Exit::branch, selector);
  code.blocks[block].values = values;
  frame.reached.insert(targets.begin(), targets.end());
  frame.branches.emplace_back(block, std::move(targets));
}

Value Translator::inlineCall(Id function, const std::vector<Entity>& arguments) {
  const Instruction* const header = &module_.definitionOf(function);
  if (header->op != spv::OpFunction) malformed("what is called is no function");
  if (!callers_.insert(function).second || callers_.size() > mostCallers)
    malformed("a function calls itself, or calls are nested too deeply");
  Frame frame{.resultType = &typeOf(header->type)};
  const Instruction *label = nullptr, *const end = &module_.instructions().back();
  Id first = 0;
  std::size_t parameter = 0;
  for (const Instruction* at = header; at != end && at->op != spv::OpFunctionEnd; ++at) {
    spend(1);
    if (at->op == spv::OpFunctionParameter) entities_[at->result] = arguments.at(parameter++);
    if (at->op == spv::OpLabel) label = at;
    if (!label || label->result == afterCall || !endsBlock(at->op)) continue;
    frame.bodies.emplace(label->result, std::span(label + 1, at + 1));
    if (first == 0) first = label->result;
  }

  frame.result = newSlots(frame.resultType->scalars);
  const std::vector<Id> order = structuredOrder(frame, first);
  for (const Id block : order) {
    // The first goes on in the caller's block. One that a constant leaves unreached is left out.
    if (block != first && !frame.reached.contains(block)) continue;
    if (block != first) frame.starts[block] = openBlock();
    const std::span<const Instruction> body = frame.bodies.at(block);
    for (const Instruction& instruction : body.first(body.size() - 1)) {
      if (instruction.op == spv::OpPhi) {
        define(instruction, fetchAll(frame.phis.at(instruction.result), typeOf(instruction.type)));
      } else {
        translate(instruction);
      }
    }
    if (order.size() == 1 && body.back().op != spv::OpUnreachable) {
      callers_.erase(function);
      return body.back().op == spv::OpReturnValue ? operand(body.back(), 0) : Value();
    }
    translateExit(frame, block, body.back());
  }
  frame.starts[afterCall] = openBlock();
  for (const auto& [block, labels] : frame.branches) {
    for (const Id target : labels) code.blocks[block].targets.push_back(frame.starts.at(target));
  }
  callers_.erase(function);
  return fetchAll(frame.result, *frame.resultType);
}

void Translator::translateCall(const Instruction& call) {
  std::vector<Entity> arguments;
  for (std::size_t i = 1; i < call.operands.size(); ++i)
    spend(arguments.emplace_back(entityOf(call.operands[i])).value.size());
  const std::uint32_t callersLine = line;
  Value result = inlineCall(call.operands.at(0), arguments);
  line = callersLine;
  define(call, std::move(result));
}

}  // namespace ulpine::simulator
