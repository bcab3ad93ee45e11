// An op is a value: a signature and a formula, from which all that the judge needs follows.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <set>

#include "conformance/cases/aims.h"
#include "conformance/cases/call.h"
#include "conformance/cases/cost.h"
#include "conformance/cases/limits.h"
#include "conformance/oracle/estimate.h"
#include "conformance/oracle/profile.h"

namespace ulpine {

class Draft;
struct ByHand;

/// What a case's inputs allow the gates to conclude.
enum class Inputs {
  any,          ///< In the domain.
  independent,  ///< Also independent, zero-mean and of one scale, so the precision gate applies.
  special,      ///< Outside the domain: a wrong answer is a note, unless the run is strict.
  searched  ///< Chosen to line roundings up, which no statistical limit survives. Only H applies.
};

/// One way of filling an op's inputs. It must work at every shape.
struct Family {
  std::string name;
  std::function<void(Draft&)> fill;
  Inputs inputs = Inputs::any;
  /// Multiplies the number of cases, for a family that shows little in each.
  int weight = 1;
  /// Whether its sums have few terms that are not zero, and so are evidence at any length.
  bool sparse = false;
  /// Whether the examples take the place of what it fills in.
  bool given = false;
  /// Whether it is like what the caller has, and so comes first where cases are few.
  bool likely = false;
  /// Whether it runs even on examples that are past the budget.
  bool essential = false;
};

using Families = std::vector<Family>;

Families operator+(Families left, const Families& right);

/// What the catalogue knows of an op beyond its definition. All of it is optional.
struct Particulars {
  /// What it computes, and what it adds to the general domain, in words.
  std::string summary, domain;
  std::map<std::string, double> reach, usual;
  /// Shapes that are always judged: a real model's, and some large enough for the precision gate.
  std::vector<Sizes> fixedShapes;
  /// Whether what the formula does not read may hold any bits.
  bool anyPadding = false;
  /// By name, inputs that a user gave, for an op that has one shape.
  std::map<std::string, Tensor> examples;
  /// Those of them that a kernel does not get from its caller, and that so never change.
  std::set<std::string> held;
  /// The inputs that are incoming gradients.
  std::vector<std::string> gradients;
  /// For an op with no formula.
  std::vector<std::string> outputs;
  const ByHand* byHand = nullptr;
};

/// An axis along which a call can be cut into calls of their own.
struct Rows {
  std::size_t size;
  /// If later rows need the earlier ones: the size that counts those, as `past` does in `past+t`.
  std::optional<std::size_t> earlier;
};

class Op : public std::enable_shared_from_this<Op> {
 public:
  /// `whole` has the signature; `identity` is what files record, and may be just a name. Only a
  /// std::shared_ptr may own an op. Throws InputError, with the place.
  Op(const Definition& whole, Definition identity, Particulars particulars);

  std::string name;
  Definition identity, definition;
  Particulars particulars;
  /// Both are null for an op that is all by hand.
  std::unique_ptr<const Formula> formula;
  std::unique_ptr<const Graph> graph;

  std::vector<Operand> operands;
  std::vector<Size> sizes;
  std::vector<Scalar> scalars;
  /// For each operand.
  std::vector<std::optional<Range>> ranges;
  Aims aims;
  bool writesBlocks = false;
  /// Whether a kernel's choice of scales, or among ties, decides what the rest of its answer has to
  /// be.
  bool leavesChoices = false;
  /// The first is the best at showing a lost or misplaced element; it runs at every shape.
  Families families;

  /// Each throws InputError, with the nearest name.
  std::size_t operandIndex(std::string_view operand) const {
    return signature_.operandIndex(operand);
  }
  std::size_t sizeIndex(std::string_view size) const { return signature_.sizeIndex(size); }
  std::size_t scalarIndex(std::string_view scalar) const { return signature_.scalarIndex(scalar); }

  /// Whether a family makes every input matter. Zeros or flat rows give outputs that are easily
  /// met.
  bool isTelling(std::size_t family) const {
    const Family& one = families[family];
    return family == 0 || one.sparse || one.given || one.inputs == Inputs::independent ||
           family == unitFamily();
  }
  /// The family in which every input is of mean 0 and variance 1.
  std::size_t unitFamily() const;
  bool isDeep() const { return graph && graph->isDeep; }
  bool hasOneShape() const;
  Call callIn(Type storage, Sizes values = {}, std::vector<float> scalarValues = {}) const;
  /// The operand that is output number `output`.
  std::size_t writtenOperand(std::size_t output) const;

  /// "x[rows,cols], y[rows,cols]; rows, cols"
  std::string signature() const { return signature_.signatureText(); }
  /// Whether the op means anything at these sizes.
  bool admits(const Sizes& values) const;
  /// Raises sizes until it does, if that can be done.
  void reconcile(Sizes& values) const { raiseToMeet(constraints_, values); }
  double elementsAt(const Sizes& values) const;
  /// The cost of a case, in elements.
  double work(const Sizes& values) const;
  /// For each operand, the values that it may hold. An index stays inside what it indexes.
  std::vector<Interval> valuesAt(const Sizes& values, std::span<const float> scalarValues) const;
  std::vector<float> usualScalars() const;
  const std::optional<Rows>& rows() const;
  /// The version of the bounds in which its own last changed.
  int boundsVersion() const;

 private:
  void applyTypes();
  /// For a size that costs more than its length, as the side of a square does.
  void shortenReach(std::size_t axis);

  Signature signature_;
  std::vector<Constraint> constraints_;
  Cost cost_;
  mutable std::once_flag rowsFound_;
  mutable std::optional<Rows> rows_;
};

using SharedOp = std::shared_ptr<const Op>;

}  // namespace ulpine
