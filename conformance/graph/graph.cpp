#include "conformance/graph/graph.h"

#include <limits>
#include <set>

#include "conformance/graph/axes.h"
#include "conformance/graph/builder.h"
#include "conformance/graph/patterns.h"

namespace ulpine {
namespace {

class Lowering {
 public:
  Lowering(const Formula& formula, std::deque<Node>& storage)
      : formula_(formula), builder_(storage, formula.text, int(formula.indexExtents.size())) {
    for (const Step& step : formula.steps) tensors_.push_back(lower(step));
  }

  const Node* output(int step) {
    auto [axes, value] = tensors_[step];
    if (value->kind == Node::Kind::function && value->id == 0 &&
        value->arguments[0]->kind == Node::Kind::input)
      value = builder_.make({.kind = Node::Kind::function,
                             .op = value->op,
                             .id = alone,
                             .arguments = {argumentOf(value, 0)}});
    return builder_
        .make(
            {.kind = Node::Kind::output, .id = formula_.steps[step].operand, .arguments = {value}},
            {}, axes)
        .node;
  }

 private:
  /// A step's tensor, as a function of one index for each axis.
  struct Function {
    std::vector<int> axes;
    Edge value;
  };

  Function lower(const Step& step) {
    Function made;
    for (std::size_t axis = 0; axis < step.extents.size(); ++axis) {
      const bool own = step.kind != Step::Kind::input && step.axisIndices[axis] >= 0;
      made.axes.push_back(own ? step.axisIndices[axis] : builder_.freshIndex());
    }
    if (step.kind == Step::Kind::input) {
      const bool whole = !formula_.signature.operands[step.operand].isFloating();
      made.value = builder_.make(
          {.kind = Node::Kind::input, .id = step.operand, .isIndexing = whole}, {}, made.axes);
    } else {
      made.value =
          step.kind == Step::Kind::whole ? lower(step.value) : lowerScatter(step, made.axes);
    }
    return made;
  }

  Edge lowerScatter(const Step& step, const std::vector<int>& axes) {
    const bool adds = step.kind == Step::Kind::scatterAdd;
    std::vector<Edge> here;
    Positions positions;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      here.push_back(builder_.index(axes[axis]));
      if (step.axisIndices[axis] >= 0) continue;
      positions[int(axis)] = {lower(step.position[axis]), extentOf(step, axis)};
    }
    const Edge unassigned = builder_.constant(adds ? 0 : std::numeric_limits<double>::quiet_NaN());
    const Edge previous = step.previous < 0 ? unassigned : element(step.previous, here);
    return builder_.scatter(adds, previous, lower(step.value), axes, positions,
                            loopsOf(step.binders), step.place);
  }

  Edge element(int step, const std::vector<Edge>& position) {
    const auto& [axes, value] = tensors_[step];
    Positions positions;
    for (std::size_t axis = 0; axis < axes.size(); ++axis)
      positions[axes[axis]] = {position[axis], extentOf(formula_.steps[step], axis)};
    return builder_.gather(value, positions);
  }

  Edge extentOf(const Step& step, std::size_t axis) {
    return step.extents[axis] ? lower(*step.extents[axis]) : builder_.endless();
  }

  Loops loopsOf(const std::vector<Binder>& binders) {
    Loops loops;
    for (const Binder& binder : binders) {
      const Edge from = binder.from.empty() ? builder_.constant(0) : lower(binder.from[0]);
      loops.push_back({binder.id, from, lower(binder.below[0])});
    }
    return loops;
  }

  Edge lower(const Syntax& tree) {
    std::vector<Edge> arguments;
    arguments.reserve(tree.arguments.size());
    for (const Syntax& argument : tree.arguments) arguments.push_back(lower(argument));
    switch (tree.kind) {
      case Syntax::Kind::number:
        return tree.text == "any" ? builder_.make({.id = -1}) : builder_.constant(tree.number);
      case Syntax::Kind::size:
        return builder_.make({.kind = Node::Kind::size, .id = tree.id, .isIndexing = true});
      case Syntax::Kind::scalar: return builder_.make({.kind = Node::Kind::scalar, .id = tree.id});
      case Syntax::Kind::index: return builder_.index(tree.id);
      case Syntax::Kind::element:
        return stored(formula_.steps[tree.id], element(tree.id, arguments));
      case Syntax::Kind::reduction: {
        const Edge all = builder_.reduce(tree.op, arguments.back(), loopsOf(tree.binders));
        return arguments.size() == 1
                   ? all
                   : builder_.gather(all, {{all.axes.back(), {arguments[0], builder_.endless()}}});
      }
      default: return builder_.apply(tree.op, std::move(arguments));
    }
  }

  /// A kernel may read an output back from memory, where it was rounded.
  Edge stored(const Step& step, const Edge& value) {
    if (step.kind == Step::Kind::input || step.operand < 0) return value;
    const Operand& operand = formula_.signature.operands[step.operand];
    if (!operand.isFloating() || operand.fixedType == Type::f32) return value;
    return builder_.make({.kind = Node::Kind::rounding,
                          .op = Operator::toStored,
                          .id = step.operand,
                          .arguments = {value}});
  }

  const Formula& formula_;
  Builder builder_;
  std::vector<Function> tensors_;
};

/// Whether something inexact below `sum` stays the same along one of its inner axes, and is added
/// there. A factor that terms have in common moves them all in proportion, which σ allows for
/// anyway.
bool haveAnErrorInCommon(const Node& sum) {
  bool found = false;
  for (int axis = sum.rank; axis < sum.rank + sum.innerRank() && !found; ++axis) {
    followAxes(sum, onlyAxis(axis), [&](const Node& node, AxisSet axes) {
      for (std::size_t i = 0; node.kind == Node::Kind::sum && i < node.arguments.size(); ++i) {
        const Node& term = *node.arguments[i].node;
        const bool inexact = !term.arguments.empty() && !term.isIndexing &&
                             term.kind != Node::Kind::shift && term.kind != Node::Kind::gather;
        found = found || (axes != 0 && inexact && axesBelow(node, i, axes) == 0);
      }
      return axes != 0 && !found && sum.layers - node.layers < deepLayers;
    });
  }
  return found;
}

}  // namespace

Graph::Graph(const Formula& formula) {
  Lowering lowering(formula, storage_);
  for (const int step : formula.results) outputs.push_back(lowering.output(step));
  // A node is made after its arguments, so one pass backwards finds all that are needed.
  std::set<const Node*> needed(outputs.begin(), outputs.end());
  for (auto node = storage_.rbegin(); node != storage_.rend(); ++node) {
    if (!needed.contains(&*node)) continue;
    node->termsShareErrors = haveAnErrorInCommon(*node);
    for (const Edge& edge : node->arguments) {
      needed.insert(edge.node);
      const_cast<Node*>(edge.node)->users += node->kind != Node::Kind::output;
    }
    for (const Edge& edge : node->limits) needed.insert(edge.node);
  }
  for (const Node& node : storage_) {
    if (needed.contains(&node)) nodes.push_back(&node);
  }
  constexpr int mostFollowed = 2000;  // Each takes a few frames of the stack.
  isDeep = formula.depth > mostFollowed ||
           std::ranges::any_of(outputs, [](const Node* one) { return one->layers >= deepLayers; });
}

bool Graph::has(Node::Kind kind) const { return std::ranges::count(nodes, kind, &Node::kind) != 0; }

}  // namespace ulpine
