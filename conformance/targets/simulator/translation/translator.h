// From a module to `Code`. It checks all that the machine's own safety rests on, and no more: an
// operand that is missing or of the wrong kind throws std::out_of_range.
#pragma once

#include <set>

#include "conformance/targets/simulator/translation/builder.h"
#include "conformance/targets/simulator/translation/declarations.h"

namespace ulpine::simulator {

struct Type {
  spv::Op op = spv::OpTypeVoid;
  Id id = 0;
  /// Of a scalar or a pointer, or of each component of a vector or a matrix.
  Number number;
  bool isSigned = false;
  /// A struct's members, or the one type of a composite's `length` elements.
  std::vector<const Type*> parts;
  std::uint64_t length = 0, scalars = 0, depth = 0;
  /// In memory. What no decoration says is packed as tightly as each scalar's alignment allows.
  std::uint64_t bytes = 0, alignment = 1, stride = 0;
  std::vector<std::uint64_t> offsets;
  /// Of a pointer.
  Id pointee = 0;
  /// Of a cooperative matrix, with no slots.
  Matrix matrix;

  bool isStruct() const { return op == spv::OpTypeStruct; }
  const Type& partAt(std::uint64_t index) const { return *parts.at(isStruct() ? index : 0); }
  /// How many scalars come before that part.
  std::uint64_t scalarsBefore(std::uint64_t index) const;
};

/// A type at an offset, with what its struct says of the matrices in it.
struct Cursor {
  const Type* type = nullptr;
  std::uint64_t offset = 0, matrixStride = 0;
  bool rowMajor = false;
};

struct Pointer {
  Space space;
  /// Its offset is the cursor's.
  Place place;
  Cursor cursor;
};

class Translator : Builder {
 public:
  Translator(std::span<const std::uint32_t> words, const Settings& settings);

  Code translate() &&;

 private:
  /// What an id stands for. A pointer into a variable is followed here, and takes no steps.
  struct Entity {
    const Type* type = nullptr;
    Value value;
    std::optional<Pointer> pointer;
  };
  /// One inlined call.
  struct Frame {
    /// By label: its instructions, the block that they start, and its phis' slots.
    std::map<Id, std::span<const Instruction>> bodies;
    std::map<Id, std::uint32_t> starts;
    std::map<Id, Slot> phis;
    /// The blocks that branch, each with the labels of its targets. Label 0 follows the call.
    std::vector<std::pair<std::uint32_t, std::vector<Id>>> branches;
    std::set<Id> reached;
    const Type* resultType = nullptr;
    Slot result = 0;
  };

  // translator.cpp

  void declare(const Instruction& instruction);
  void declareMode(const Instruction& mode);
  void settleWorkgroup();
  void translate(const Instruction& instruction);
  void translateDebug(const Instruction& instruction);
  void setLine(Id file, std::uint32_t number);
  const Entity& entityOf(Id id);
  Value valueOf(Id id);
  /// Of the instruction's operand at this place.
  Value operand(const Instruction& instruction, std::size_t at) {
    return valueOf(instruction.operands.at(at));
  }
  Scalar scalarOperand(const Instruction& instruction, std::size_t at) {
    return operand(instruction, at).at(0);
  }
  Bits constantOperand(const Instruction& instruction, std::size_t at);
  void define(const Instruction& instruction, Value value);

  // types.cpp

  void declareType(const Instruction& instruction);
  void declareConstant(const Instruction& instruction);
  Number floatOf(unsigned width) const;
  const Type& typeOf(Id id) const { return types_.at(id); }
  /// Each in `slot`.
  Value scalarsOf(const Type& type, Slot slot = 0);
  Scalar undefinedScalar();

  // calls.cpp

  /// Gives what the function returns.
  Value inlineCall(Id function, const std::vector<Entity>& arguments);
  std::vector<Id> structuredOrder(const Frame& frame, Id first) const;
  /// For a conditional branch, the false one first; for a switch, the default last.
  std::vector<Id> targetsOf(const Instruction& terminator, std::vector<Bits>& values) const;
  void translateCall(const Instruction& call);
  void feedPhis(Frame& frame, Id from, Id to, const Instruction& terminator);
  void translateExit(Frame& frame, Id label, const Instruction& terminator);
  Value fetchAll(Slot first, const Type& type);

  // arithmetic.cpp

  /// Nothing if it is not one of these.
  std::optional<Value> translateArithmetic(const Instruction& instruction);
  std::optional<Value> translateComposite(const Instruction& instruction);
  /// A scalar operand serves for every component.
  Value componentwise(const Instruction& instruction, std::size_t firstOperand,
                      const std::function<Scalar(Scalar, Scalar, Scalar)>& function);
  Scalar dot(const Value& a, const Value& b);
  Value matrixProduct(const Instruction& instruction);
  Scalar integerDot(const Instruction& instruction);
  Value bitField(const Instruction& instruction);

  // library.cpp

  Value translateLibrary(const Instruction& instruction);
  std::optional<Scalar> inherited(GLSLstd450 function, Scalar x, Scalar y, Scalar z);
  std::optional<Value> geometric(GLSLstd450 function, const Instruction& instruction);
  std::optional<Value> packed(GLSLstd450 function, const Instruction& instruction);

  // pointers.cpp

  /// False if it is not one of these.
  bool translateMemory(const Instruction& instruction);
  void declareVariable(const Instruction& variable);
  Pointer pointerOf(Id id);
  void translateChain(const Instruction& chain);
  Index indexOf(Id id, const Pointer& array);
  Scalar addressOf(const Pointer& pointer);
  /// `at` is where the instruction's memory operands would start.
  Access accessTo(const Pointer& pointer, const Instruction& instruction, std::size_t at);
  std::uint32_t add(Access access, Space space, bool writes);
  Value load(const Pointer& pointer, Access access);
  void store(const Pointer& pointer, Access access, const Value& value);

  // synchronisation.cpp

  bool translateSynchronisation(const Instruction& instruction);
  Scope scopeOperand(const Instruction& instruction, std::size_t at);
  /// Of the scope at `at`, and the semantics after it.
  void emitRelease(const Instruction& instruction, std::size_t at);
  void translateAtomic(const Instruction& instruction, const Operation* operation);
  void excuseGuesses();

  // subgroups.cpp

  std::optional<Value> translateSubgroup(const Instruction& instruction);
  std::optional<Value> translateBallot(const Instruction& instruction);
  Scalar builtIn(spv::BuiltIn kind, unsigned component = 0);
  Scalar scan(Opcode opcode, Scalar scalar, Scan how = {});
  Value shuffled(Value value, Scalar lane);

  // matrices.cpp

  void declareMatrix(const Instruction& instruction, Type& type);
  bool translateMatrix(const Instruction& instruction);
  /// Where each of a lane's elements lies. `at` is the place of the layout among the operands.
  std::vector<Pointer> elementsOf(const Instruction& instruction, std::size_t at, const Type& type);

  const Settings& settings_;
  Declarations module_;
  Id entry_;
  /// The execution modes that take a float's width, each with that width.
  std::set<std::pair<std::uint32_t, std::uint32_t>> floatModes_;
  std::map<Id, Type> types_;
  std::unordered_map<Id, Entity> entities_;
  /// The functions that are being inlined.
  std::set<Id> callers_;
  std::map<std::string, std::uint32_t> lines_;
  std::map<std::pair<spv::BuiltIn, unsigned>, Slot> builtIns_;
  std::optional<Scalar> undefined_;
  /// Where all blocks of shared memory start, since they alias each other.
  std::optional<std::uint64_t> sharedBlocks_;
  bool hasMatrices_ = false;
};

}  // namespace ulpine::simulator
