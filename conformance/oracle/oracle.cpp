#include "conformance/oracle/oracle.h"

#include <algorithm>
#include <map>
#include <set>

#include "conformance/data/files/names.h"
#include "conformance/graph/axes.h"
#include "conformance/oracle/nodes/rule.h"

namespace ulpine {
namespace {

const std::vector<std::string> oracleNames{"binary64", "mpfr"};

bool sharesErrors(const Node& node) {
  return !node.isIndexing && (node.kind == Node::Kind::total || node.kind == Node::Kind::scan ||
                              node.kind == Node::Kind::attention);
}

/// The most elements of `output` that have one sum's error in common.
std::size_t rowLengthOf(const Node& output, const Shape& shape) {
  std::map<const Node*, std::size_t> rows;
  std::size_t all = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    all *= shape[axis];
    std::set<const Node*> varying;
    followAxes(output, onlyAxis(int(axis)), [&](const Node& node, AxisSet axes) {
      if (!sharesErrors(node)) return true;
      rows.try_emplace(&node, 1);
      if (node.kind == Node::Kind::attention) axes = axesBelow(node, 0, axes);
      if (node.kind == Node::Kind::scan) axes &= ~onlyAxis(node.rank - 1);
      if (axes != 0 && varying.insert(&node).second) rows[&node] *= shape[axis];
      return true;
    });
  }
  std::size_t fewest = all;
  for (const auto& [node, count] : rows) fewest = std::min(fewest, count);
  return fewest == 0 ? 1 : all / fewest;
}

Expected expectedOf(const Node& output, const Shape& shape, Evaluator& evaluator) {
  const Box box = boxOf(shape);
  const Strides strides = denseStrides(box);
  Expected expected{std::vector<Estimate>(std::size_t(volumeOf(box)))};
  if (expected.elements.empty()) return expected;
  const Edge& value = output.arguments[0];
  const bool onIntegers = value->isIndexing && !isFloating(evaluator.setting.types[output.id]),
             withTypical = evaluator.setting.withTypical;
  evaluator.stream(value, box, [&](const Box& piece, const Cells& cells) {
    Estimate* const first = &expected.elements[offsetOf(piece, box, strides)];
    for (Runs runs(piece, {strides, cells.strides}); runs.next();) {
      for (std::ptrdiff_t i = 0, length = runs.length(), toStep = runs.step(0),
                          fromStep = runs.step(1);
           i < length; ++i) {
        const Cell& cell = cells.data[runs.offset(1) + i * fromStep];
        const bool sampled = withTypical && cell.bound > 0 && cell.bound < infinity;
        first[runs.offset(0) + i * toStep] = {
            cell.value, onIntegers && cell.bound < infinity ? 0 : cell.bound, cell.magnitude,
            sampled ? cell.typical + underflow(cell.value) : 0};
      }
    }
  });
  if (withTypical) expected.rowLength = rowLengthOf(output, shape);
  return expected;
}

}  // namespace

std::string_view nameOf(Oracle oracle) { return oracleNames.at(std::size_t(oracle)); }

Oracle oracleNamed(std::string_view name) {
  return Oracle(indexOfName("oracle", std::string(name), oracleNames));
}

bool hasTypicalErrors(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Node* node) {
    return sharesErrors(*node) || node->kind == Node::Kind::contraction;
  });
}

Expectation expectationOf(const Graph& graph, const Setting& setting,
                          const std::vector<Shape>& shapes) {
  Evaluator evaluator(setting);
  Expectation expectation;
  for (const Node* output : graph.outputs)
    expectation.push_back(expectedOf(*output, shapes[output->id], evaluator));
  return expectation;
}

std::vector<std::string_view> derivationsOf(const Graph& graph) {
  std::vector<std::string_view> texts;
  for (const Node* node : graph.nodes) {
    if (node->kind == Node::Kind::output || node->isIndexing || !ruleOf(node->kind).derivation)
      continue;
    const std::string_view text = ruleOf(node->kind).derivation(*node);
    if (!text.empty() && std::ranges::count(texts, text) == 0) texts.push_back(text);
  }
  return texts;
}

int boundsVersionOf(const Graph& graph) {
  int version = 0;
  for (const Node* node : graph.nodes) {
    if (node->kind != Node::Kind::output) version = std::max(version, ruleOf(node->kind).version);
  }
  return version;
}

}  // namespace ulpine
