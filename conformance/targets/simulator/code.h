// An entry point as the machine runs it: calls inlined, constants folded, composites taken apart.
#pragma once

#include <string>
#include <vector>

#include "conformance/targets/simulator/operation.h"
#include "conformance/targets/simulator/simulator.h"

namespace ulpine::simulator {

/// A register, which holds one scalar for each lane. Slot 0 is the constant 0.
using Slot = std::uint32_t;

inline constexpr int stepBits = 20, laneBits = 10;
static_assert(mostInvocations <= 1 << laneBits);

/// The first two are those in which invocations can race.
enum class Space : std::uint8_t { shared, buffer, push, registers };

struct Variable {
  std::string name;
  Space space = Space::registers;
  /// Its first slot, its offset in shared memory, or its binding's number.
  std::uint64_t start = 0;
  /// In slots or bytes. A binding's is the dispatch's to say.
  std::uint64_t size = 0;
  bool startsAtZero = false, written = false;
};

/// An array's index, which SPIR-V takes as signed.
struct Index {
  Slot slot;
  Number number;
  std::uint64_t stride;
  std::uint64_t length;

  /// The lengths of an array that ends with its binding, and of a step either way from a pointer.
  static constexpr std::uint64_t unsized = std::uint64_t(1) << 32, unbounded = 0;
};

/// A place, as an offset from a variable or an address: in slots for registers, or else in bytes.
struct Place {
  /// Into `Code::variables`. Unset if `address` holds where it starts.
  std::optional<std::uint32_t> variable;
  Slot address = 0;
  std::uint64_t offset = 0;
  std::vector<Index> indices;
  /// "tile[3][\1].x", with \1 for each of the first indices.
  std::string path;
  /// Whether other workgroups can see it, once it is released.
  bool coherent = false;
};

/// One scalar of an access.
struct Part {
  std::uint64_t offset;
  Number number;
  Slot slot;
};

enum class Scope : std::uint8_t { invocation, subgroup, workgroup, device };

/// What a memory barrier, or an atomic's semantics, releases.
struct Release {
  Scope scope = Scope::invocation;
  /// By `Space`.
  std::array<bool, 2> spaces{};
};

struct Access {
  Place place;
  std::vector<Part> parts;
  /// Where the last part ends.
  std::uint64_t extent = 0;
  /// What the shader promises of an address.
  std::uint64_t alignment = 1;
  /// Those towards whom it is atomic.
  Scope atomicity = Scope::invocation;
  /// Of an atomic: whether it only ever moves its word on, as a compare-and-swap or a maximum does,
  /// so that a stale value of that word is harmless.
  bool toleratesGuess = false;
};

/// A subgroup operation that combines lanes.
struct Scan {
  spv::GroupOperation kind;
  std::uint32_t cluster;
  Bits identity;
};

/// A cooperative matrix, of which each lane of a subgroup holds as many elements as it has slots.
struct Matrix {
  std::uint32_t rows = 0, columns = 0;
  /// Whether its elements are dealt out column by column.
  bool byColumns = false;
  Number number;
  bool isSigned = false;
  std::vector<Slot> slots;

  /// Which of each `subgroupSize` elements a lane holds. A shader cannot know, so it is scrambled.
  static constexpr std::uint32_t scrambleFactor = 5, scrambleOffset = 3;
};

/// result = a·b + c
struct Product {
  Matrix a, b, c, result;
  bool saturates;
};

struct Step {
  enum class Kind : std::uint8_t {
    compute,    ///< out = operation(in), into a slot that no other step writes.
    assign,     ///< out = in[0], into a variable's slot.
    fetch,      ///< out = in[0], from a variable's slot.
    gather,     ///< A load from registers, by `accesses[detail]`.
    scatter,    ///< A store to them.
    address,    ///< out = the address of `accesses[detail]`.
    length,     ///< out = the bytes of its binding.
    load,       ///< From memory.
    store,      ///< To memory.
    update,     ///< out = old; new = operation(old, in[0]), or in[0] if old is in[1].
    release,    ///< `releases[detail]`.
    meet,       ///< A subgroup's control barrier.
    scan,       ///< out = `scans[detail]` of in[0], by `operation`.
    shuffle,    ///< out = in[0] of the subgroup's lane in[1].
    cooperate,  ///< Whole subgroups agree on the address in[0] and stride in[1], aligned to
                ///< `detail`.
    multiply,   ///< `products[detail]`.
    leave       ///< Does nothing, and stands for its block's exit.
  };

  Kind kind;
  Form form;
  Slot out = 0;
  std::array<Slot, 3> in{};
  const Operation* operation = nullptr;
  std::uint32_t detail = 0;
  /// Into `Code::lines`.
  std::uint32_t line = 0;
};

/// Blocks are in structured order: all of a selection or loop comes before its merge block, and all
/// of a loop's body before its continue target. So lanes reconverge if the earliest always go
/// first.
struct Block {
  enum class Exit : std::uint8_t { branch, barrier, end, unreachable };

  /// Its steps. The last one leaves, by the selector in[0].
  std::uint32_t first = 0, last = 0;
  Exit exit = Exit::branch;
  /// The selector's values that lead to `targets`. Any other leads to the last target.
  std::vector<Bits> values;
  std::vector<std::uint32_t> targets;
};

struct BuiltIn {
  spv::BuiltIn kind;
  unsigned component;
  Slot slot;
};

struct Code {
  std::vector<Step> steps;
  std::vector<Block> blocks;
  std::uint32_t entry = 0;

  std::vector<Access> accesses;
  std::vector<Release> releases;
  std::vector<Scan> scans;
  std::vector<Product> products;
  /// "file:line". The first is empty.
  std::vector<std::string> lines{""};

  Slot slots = 1;
  std::map<Bits, Slot> constants{{0, 0}};
  std::vector<BuiltIn> builtIns;
  std::vector<Variable> variables;
  std::uint64_t sharedBytes = 0;

  std::array<std::uint32_t, 3> localSize{1, 1, 1};
  unsigned subgroupSize = 32;
  Robustness robustness = Robustness::none;
  /// Whether a read outside any array, and not only a binding, gives some value and no more.
  bool containsEveryRead = false;
  bool dependsOnSubgroups = false, hasAtomics = false, writesByAddress = false;
  /// The bytes of the narrowest store to memory, up to 4.
  unsigned narrowestStore = 4;
  std::string subgroupMisfit;

  std::uint32_t lanes() const { return localSize[0] * localSize[1] * localSize[2]; }
};

}  // namespace ulpine::simulator
