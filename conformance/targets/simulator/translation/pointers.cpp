// Variables, pointers into them, and plain loads and stores.
#include <fmt/core.h>
#include <utility>

#include "conformance/targets/simulator/translation/translator.h"

namespace ulpine::simulator {
namespace {

/// From one element of the cursor's array, matrix or vector to the next.
std::uint64_t strideAt(const Cursor& cursor, Space space) {
  const Type& type = *cursor.type;
  if (space == Space::registers) return type.partAt(0).scalars;
  if (cursor.matrixStride == 0) return type.stride;
  if (type.op == spv::OpTypeMatrix)
    return cursor.rowMajor ? type.number.bytes() : cursor.matrixStride;
  return type.op == spv::OpTypeVector && cursor.rowMajor ? cursor.matrixStride : type.stride;
}

Cursor partAt(const Declarations& module, Cursor cursor, Space space, std::uint64_t index) {
  const Type& type = *cursor.type;
  if (!type.isStruct()) {
    cursor.offset += index * strideAt(cursor, space);
  } else {
    cursor.offset += space == Space::registers ? type.scalarsBefore(index) : type.offsets.at(index);
    cursor.matrixStride =
        module.decoration(type.id, spv::DecorationMatrixStride, index).value_or(0);
    cursor.rowMajor = module.decoration(type.id, spv::DecorationRowMajor, index).has_value();
  }
  cursor.type = &type.partAt(index);
  return cursor;
}

void addParts(const Declarations& module, const Cursor& cursor, Space space, Access& access) {
  const Type& type = *cursor.type;
  if (type.scalars == 0) return;
  for (std::uint64_t i = 0; i < type.length; ++i)
    addParts(module, partAt(module, cursor, space, i), space, access);
  if (!type.parts.empty()) return;
  access.parts.push_back({cursor.offset, type.number});
  access.extent = std::max(access.extent,
                           cursor.offset + (space == Space::registers ? 1 : type.number.bytes()));
}

bool isCoherent(const Declarations& module, Id id, std::uint32_t member = Declarations::whole) {
  return module.decoration(id, spv::DecorationCoherent, member) ||
         module.decoration(id, spv::DecorationVolatile, member);
}

bool isOfSubgroups(spv::BuiltIn kind) {
  return kind == spv::BuiltInSubgroupSize || kind == spv::BuiltInNumSubgroups ||
         kind == spv::BuiltInSubgroupId || kind == spv::BuiltInSubgroupLocalInvocationId ||
         (kind >= spv::BuiltInSubgroupEqMask && kind <= spv::BuiltInSubgroupLtMask);
}

}  // namespace

void Translator::declareVariable(const Instruction& instruction) {
  const Id id = instruction.result;
  const Type& type = typeOf(typeOf(instruction.type).pointee);
  const std::uint32_t storage = instruction.operands.at(0);
  const bool initialised = instruction.operands.size() > 1;
  Variable variable{module_.nameOf(id)};
  switch (storage) {
    case spv::StorageClassFunction:
    case spv::StorageClassPrivate:
    case spv::StorageClassInput: variable.start = newSlots(variable.size = type.scalars); break;
    case spv::StorageClassWorkgroup: {
      const bool aliased = module_.decoration(type.id, spv::DecorationBlock).has_value();
      variable.space = Space::shared;
      variable.start = (code.sharedBytes + type.alignment - 1) / type.alignment * type.alignment;
      variable.start += -variable.start % 4;
      if (aliased) variable.start = *(sharedBlocks_ = sharedBlocks_.value_or(variable.start));
      variable.size = type.bytes;
      variable.startsAtZero = initialised;
      code.sharedBytes = std::max(code.sharedBytes, variable.start + variable.size);
      break;
    }
    case spv::StorageClassUniform:
    case spv::StorageClassStorageBuffer:
      if (!type.isStruct()) lacks("an array of descriptors");
      variable.space = Space::buffer;
      variable.start = module_.decoration(id, spv::DecorationBinding).value_or(0);
      break;
    case spv::StorageClassPushConstant: variable.space = Space::push; break;
    default: lacks(fmt::format("a variable of storage class {}, such as an image", storage));
  }
  if (storage == spv::StorageClassInput) {
    const auto kind =
        spv::BuiltIn(module_.decoration(id, spv::DecorationBuiltIn).value_or(0) & spv::BuiltInMax);
    code.dependsOnSubgroups |= isOfSubgroups(kind);
    const bool ofWorkgroups = kind >= spv::BuiltInNumWorkgroups &&
                              kind <= spv::BuiltInLocalInvocationIndex && variable.size <= 3;
    if (!ofWorkgroups && !isOfSubgroups(kind)) lacks(fmt::format("the built-in {}", int(kind)));
    for (unsigned i = 0; i < variable.size; ++i)
      code.builtIns.push_back({kind, i, Slot(variable.start + i)});
  }
  const Pointer pointer{variable.space,
                        {.variable = code.variables.size(),
                         .path = variable.name,
                         .coherent = isCoherent(module_, id)},
                        {&type}};
  code.variables.push_back(variable);
  entities_[id] = {&typeOf(instruction.type), {}, pointer};
  if (initialised && variable.space == Space::registers)
    store(pointer, accessTo(pointer, instruction, 2), entities_.at(instruction.operands[1]).value);
}

Pointer Translator::pointerOf(Id id) {
  const Entity& entity = entityOf(id);
  if (entity.pointer) return *entity.pointer;
  return {Space::buffer, {.address = entity.value.at(0).slot}, {&typeOf(entity.type->pointee)}};
}

Index Translator::indexOf(Id id, const Pointer& array) {
  const std::uint64_t length = array.cursor.type->length;
  // naga clamps each index into memory that is not a buffer, which would hide a stray access.
  if (const Instruction& clamp = module_.definitionOf(id);
      settings_.fromWgsl && array.space != Space::buffer && clamp.op == spv::OpExtInst &&
      clamp.operands.at(1) == GLSLstd450UMin && known(scalarOperand(clamp, 3)) == length - 1)
    id = clamp.operands[2];
  Scalar index = valueOf(id).at(0);
  if (index.number.width < 32) index = resized(index, word, entityOf(id).type->isSigned);
  return {index.slot, index.number, strideAt(array.cursor, array.space), length};
}

void Translator::translateChain(const Instruction& chain) {
  Pointer pointer = pointerOf(chain.operands.at(0));
  Place& place = pointer.place;
  std::size_t at = 1;
  if (chain.op == spv::OpPtrAccessChain || chain.op == spv::OpInBoundsPtrAccessChain) {
    const Scalar element = scalarOperand(chain, at++);
    const std::uint64_t stride = entityOf(chain.operands[0]).type->stride;
    const Type& type = *pointer.cursor.type;
    pointer = {Space::buffer, {.address = addressOf(pointer).slot}, {&type}};
    place.indices.push_back(
        {element.slot, element.number, stride != 0 ? stride : type.bytes, Index::unbounded});
  }
  for (; at < chain.operands.size(); ++at) {
    const Type& type = *pointer.cursor.type;
    std::uint64_t fixed = 0;
    if (type.isStruct()) {
      fixed = constantOperand(chain, at);
      const std::string name = module_.nameOf(type.id, fixed);
      place.path += (place.path.empty() || name.empty() ? "" : ".") + name;
      place.coherent |= isCoherent(module_, type.id, fixed);
    } else {
      const Index index = indexOf(chain.operands[at], pointer);
      const std::optional<Bits> bits = known({index.slot});
      const bool inside = bits && Bits(index.number.withSign(*bits)) < index.length;
      if (inside) fixed = *bits;
      if (!inside) place.indices.push_back(index);
      place.path += inside ? fmt::format("[{}]", fixed) : "[\1]";
    }
    pointer.cursor = partAt(module_, pointer.cursor, pointer.space, fixed);
  }
  spend(place.path.size() / 16);
  entities_[chain.result] = {&typeOf(chain.type), {}, std::move(pointer)};
}

Scalar Translator::addressOf(const Pointer& pointer) {
  if (pointer.space == Space::registers) lacks("a variable pointer to an invocation's own memory");
  Access access{pointer.place};
  access.place.offset = pointer.cursor.offset;
  const std::uint32_t detail = add(std::move(access), pointer.space, false);
  return emit({Step::Kind::address, {doubleWord}, newSlots(), {}, nullptr, detail});
}

Access Translator::accessTo(const Pointer& pointer, const Instruction& instruction,
                            std::size_t at) {
  Access access{pointer.place};
  Cursor cursor = pointer.cursor;
  access.place.offset = std::exchange(cursor.offset, 0);
  spend(cursor.type->scalars * (cursor.type->depth + 1));
  addParts(module_, cursor, pointer.space, access);
  const std::uint32_t flags = at < instruction.operands.size() ? instruction.operands[at] : 0;
  access.place.coherent |= (flags & spv::MemoryAccessNonPrivatePointerMask) != 0;
  if ((flags & spv::MemoryAccessAlignedMask) != 0 && !access.place.variable)
    access.alignment = std::max(1U, instruction.operands.at(at + 1));
  return access;
}

std::uint32_t Translator::add(Access access, Space space, bool writes) {
  if (writes && space != Space::registers) {
    (access.place.variable ? code.variables[*access.place.variable].written
                           : code.writesByAddress) = true;
    for (const Part& part : access.parts)
      code.narrowestStore = std::min(code.narrowestStore, part.number.bytes());
  }
  code.accesses.push_back(std::move(access));
  return code.accesses.size() - 1;
}

Value Translator::load(const Pointer& pointer, Access access) {
  const bool own = pointer.space == Space::registers, direct = own && access.place.indices.empty();
  const Slot first = own ? code.variables[*access.place.variable].start + access.place.offset : 0;
  Value value;
  for (Part& part : access.parts) {
    value.push_back(direct ? fetch(first + part.offset, part.number)
                           : Scalar{part.slot = newSlots(), part.number});
  }
  if (!direct) {
    emit({.kind = own ? Step::Kind::gather : Step::Kind::load,
          .detail = add(std::move(access), pointer.space, false)});
  }
  return value;
}

void Translator::store(const Pointer& pointer, Access access, const Value& value) {
  const bool own = pointer.space == Space::registers, direct = own && access.place.indices.empty();
  const Slot first = own ? code.variables[*access.place.variable].start + access.place.offset : 0;
  for (std::size_t i = 0; i < access.parts.size(); ++i) {
    access.parts[i].slot = value.at(i).slot;
    if (direct) assign(first + access.parts[i].offset, value[i]);
  }
  if (direct) return;
  emit({.kind = own ? Step::Kind::scatter : Step::Kind::store,
        .detail = add(std::move(access), pointer.space, true)});
  if (own) forgetVariables();
}

bool Translator::translateMemory(const Instruction& instruction) {
  const Words& words = instruction.operands;
  switch (instruction.op) {
    case spv::OpAccessChain:
    case spv::OpInBoundsAccessChain:
    case spv::OpPtrAccessChain:
    case spv::OpInBoundsPtrAccessChain: translateChain(instruction); return true;
    case spv::OpCopyObject: {
      Entity copy = entityOf(words.at(0));
      spend(copy.value.size());
      entities_[instruction.result] = std::move(copy);
      return true;
    }
    case spv::OpLoad: {
      const Pointer from = pointerOf(words.at(0));
      define(instruction, load(from, accessTo(from, instruction, 1)));
      return true;
    }
    case spv::OpStore: {
      const Pointer to = pointerOf(words.at(0));
      const Value value = operand(instruction, 1);
      store(to, accessTo(to, instruction, 2), value);
      return true;
    }
    case spv::OpCopyMemory: {
      const Pointer to = pointerOf(words.at(0)), from = pointerOf(words.at(1));
      const Value value = load(from, accessTo(from, instruction, words.size()));
      store(to, accessTo(to, instruction, 2), value);
      return true;
    }
    case spv::OpArrayLength: {
      const Pointer block = pointerOf(words.at(0));
      if (!block.place.variable) lacks("the length of an array that a variable pointer leads to");
      const Cursor array = partAt(module_, block.cursor, Space::buffer, words.at(1));
      const std::uint32_t detail = add({block.place}, block.space, false);
      const Scalar bytes =
          emit({Step::Kind::length, {doubleWord}, newSlots(), {}, nullptr, detail});
      const Scalar rest =
          apply(spv::OpISub, apply(GLSLstd450UMax, bytes, array.offset), array.offset);
      define(instruction, {resized(apply(spv::OpUDiv, rest, array.type->stride),
                                   typeOf(instruction.type).number)});
      return true;
    }
    default: return false;
  }
}

}  // namespace ulpine::simulator
