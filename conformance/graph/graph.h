// A formula in the form that is evaluated. Each node is an array over some axes; sums and products
// are flat, so that they stand for every order; and equal parts are one node.
#pragma once

#include <algorithm>
#include <deque>
#include <memory>

#include "conformance/graph/formula.h"

namespace ulpine {

inline constexpr std::size_t maxNodes = 40000;
/// Of the longest chain of nodes.
inline constexpr int maxHeight = 5000;
/// From so many sums along axes, one of another, H excludes nothing, and σ is far too wide.
inline constexpr int deepLayers = 9;
/// Of a sum or a product. A longer one is split.
inline constexpr std::size_t maxArguments = 16;

struct Node;

/// A node, as another sees it: `axes[a]` is the axis of the user along which the node's axis a
/// runs. The node is the same along the user's other axes.
struct Edge {
  const Node* node = nullptr;
  std::vector<int> axes;

  const Node* operator->() const { return node; }
  bool has(int axis) const;
  bool operator==(const Edge&) const = default;
};

struct Node {
  enum class Kind {
    constant,  ///< `number`, which a kernel knows only to `id` roundings; anything if id < 0.
    size,      ///< Number `id`.
    scalar,    ///< Number `id`.
    index,     ///< The position along its one axis.
    input,     ///< Operand `id`.
    sum,       ///< Σ powers[i]·arguments[i], where each power is ±1.
    product,   ///< number·Π arguments[i]^powers[i], where `number` is ± a power of two.
    function,  ///< `op` of one argument.
    choice,    ///< `op`, which compares, selects or rounds to a whole number.
    rounding,  ///< Its argument, which a kernel may round as `op` says; if stored, as operand `id`.
    shift,     ///< Its argument, whose errors cancel: what is taken off before an exponential.
    gather,   ///< The first argument, at the positions that the others give. See `Builder::gather`.
    scatter,  ///< See `Builder::scatter`.
    total,    ///< The sum of its argument over the inner axes; a mean's sum if `op` says so.
    contraction,  ///< The same, of the product of two arguments, each with axes of its own.
    scan,         ///< At k along its last axis, the sum of the first k terms.
    extremum,     ///< `op` of its argument over the inner axes.
    chain,        ///< The product of its argument over the inner axes.
    chains,       ///< At k along its last axis, the product of the first k factors.
    sorted,       ///< At k along its last axis, the k-th largest, or where that is.
    attention,    ///< The softmax of the first argument over the inner axes, times the second.
    output        ///< Its argument, with the axes of operand `id`.
  };

  Kind kind = Kind::constant;
  Operator op = Operator::add;
  int id = 0;
  double number = 0;
  /// The node's own axes are numbered from 0, and the inner ones, which it reduces, follow.
  int rank = 0;
  std::vector<Edge> arguments;
  std::vector<int> powers;
  /// For each inner axis, its first value and the one past its last. Where they vary, the arguments
  /// are masked too.
  std::vector<Edge> limits;
  /// Of a total or a contraction: its terms as one node, masks included. It is not evaluated.
  Edge terms;
  Place place;

  // What follows from the above.

  /// Made of indices, sizes, integer tensors and exact numbers alone, as a kernel's integers are.
  bool isIndexing = false;
  /// The most terms of written sums that end up side by side in it, with one factor distributed.
  int writtenTerms = 1;
  /// Whether the terms of a total are among those.
  bool accumulates = false;
  /// An exponential below a maximum, or a multiple of one. A kernel may rescale sums of such.
  bool isWeight = false;
  /// Whether it, or any node below it, has inner axes; and whether one of those is worth working
  /// out in large pieces, as a contraction is.
  bool reduces = false, isCostly = false;
  /// Of a sum along axes: whether its terms have an error in common, as a row has its mean's.
  bool termsShareErrors = false;
  /// A bit for each floating operand that goes into it, by `bitOfOperand`.
  std::uint64_t operands = 0;
  /// How many edges lead to it, other than those of outputs.
  int users = 0;
  /// The most nodes in a chain from it down, and the most sums along axes in one.
  int height = 1, layers = 0;

  int innerRank() const { return int(limits.size() / 2); }
  /// Whether it says where an extreme lies.
  bool givesAnIndex() const {
    return op == Operator::argmax || op == Operator::argmin || op == Operator::argnth;
  }
  bool is(Kind which, Operator operation) const { return kind == which && op == operation; }
};

inline std::uint64_t bitOfOperand(std::size_t operand) {
  return std::uint64_t(1) << std::min<std::size_t>(operand, 63);
}

struct Graph {
  /// Throws InputError if it has too many nodes.
  explicit Graph(const Formula& formula);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  /// For each operand that is written, in order.
  std::vector<const Node*> outputs;
  /// Those that the outputs need, each after its arguments.
  std::vector<const Node*> nodes;

  /// Whether it is too deep to follow element by element, or for errors to be carried through it.
  bool isDeep = false;

  bool has(Node::Kind kind) const;

 private:
  std::deque<Node> storage_;
};

}  // namespace ulpine
