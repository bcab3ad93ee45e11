// One descriptor holds all that the judge knows of an op. Each file of ops/ registers one.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "conformance/data/tensor.h"
#include "conformance/oracle/estimate.h"
#include "conformance/oracle/profile.h"

namespace ulpine {

class Draft;
struct Case;

/// One value for each of an op's sizes, in order.
using Sizes = std::vector<std::uint64_t>;

struct Operand {
  enum class Role { input, output, updated };

  std::string name;
  /// Each extent is a size or a number, or two of them joined by + or /: "past+t", "dim/2".
  std::vector<std::string> extents;
  Role role = Role::input;
  /// Unset for the storage type under test.
  std::optional<Type> fixedType;

  bool isRead() const { return role != Role::output; }
  bool isWritten() const { return role != Role::input; }
};

inline Operand input(std::string name, std::vector<std::string> extents,
                     std::optional<Type> type = {}) {
  return {std::move(name), std::move(extents), Operand::Role::input, type};
}
inline Operand output(std::string name, std::vector<std::string> extents,
                      std::optional<Type> type = {}) {
  return {std::move(name), std::move(extents), Operand::Role::output, type};
}
/// Read and then written: `+=` in a signature.
inline Operand updated(std::string name, std::vector<std::string> extents,
                       std::optional<Type> type = {}) {
  return {std::move(name), std::move(extents), Operand::Role::updated, type};
}

struct Size {
  std::string name;
  /// The largest value that generated cases use. The domain has no upper limit.
  std::uint64_t reach = 65537;
  std::uint64_t least = 1;
};

struct Scalar {
  std::string name;
  double low, high;
  /// What models mostly use.
  double usual;
};

/// What a case's inputs allow the gates to conclude.
enum class Inputs {
  any,          ///< In the domain.
  independent,  ///< Also independent, zero-mean and of one scale, so the precision gate applies.
  special       ///< Outside the domain: a wrong answer is a note, unless the run is strict.
};

/// One way of filling an op's inputs. It must work at every shape.
struct Family {
  std::string name;
  std::function<void(Draft&)> fill;
  Inputs inputs = Inputs::any;
  /// Multiplies the number of cases, for a family that shows little in each.
  int weight = 1;
};

using Families = std::vector<Family>;
Families operator+(Families left, const Families& right);

struct Op {
  std::string name;
  std::string result;
  std::vector<Operand> operands;
  std::vector<Size> sizes;
  std::vector<Scalar> scalars;
  /// What the op adds to the general domain.
  std::string_view domain;

  /// The bound under `ieee` in a few words, and where it comes from.
  std::string_view bound;
  std::string_view derivation;
  /// The oracle.
  std::function<Expectation(const Case&, const Profile&)> expect;

  /// The first is the best at showing a lost or misplaced element; it runs at every shape.
  Families families;
  /// Runs after each family: fills the integer inputs that it left, poisons unused elements and
  /// brings values into the op's domain. Optional.
  std::function<void(Draft&)> complete;
  /// Brings values that a search has varied back into the op's domain. Optional.
  std::function<void(Case&)> confine;
  /// Shapes that are always judged: a real model's, and some large enough for the precision gate.
  std::vector<Sizes> landmarks;
  /// Raises sizes until they suit each other. Optional.
  std::function<void(Sizes&)> reconcile;
  /// Multiply-adds, or their equivalent, beyond a pass over the operands. Optional.
  std::function<double(const Sizes&)> arithmetic;
  /// Whether the integer inputs of a case from outside, such as a file, are in range. Optional.
  std::function<bool(const Case&)> indicesInRange;

  /// Each throws InputError, with the nearest name.
  std::size_t operandIndex(std::string_view operand) const;
  std::size_t sizeIndex(std::string_view size) const;
  std::size_t scalarIndex(std::string_view scalar) const;

  Shape shapeOf(const Operand& operand, const Sizes& values) const;
  bool admits(const Sizes& values) const;
  /// The cost of a case, in elements.
  double work(const Sizes& values) const;
  /// "x[rows,cols], y[rows,cols]; rows, cols"
  std::string signature() const;
};

/// Defining one of these at namespace scope adds an op to the catalogue.
struct Registration {
  explicit Registration(Op op);
};

/// In order of name.
std::vector<const Op*> catalogue();
/// Throws InputError, with the nearest name.
const Op& opNamed(std::string_view name);

}  // namespace ulpine
