#include "conformance/oracle/oracle.h"

#include <algorithm>
#include <map>
#include <set>

#include "conformance/data/files/names.h"
#include "conformance/graph/axes.h"
#include "conformance/oracle/layers.h"
#include "conformance/oracle/nodes/rule.h"

namespace ulpine {
namespace {

const std::vector<std::string> oracleNames{"binary64", "mpfr"};

bool sharesErrors(const Node& node) {
  return !node.isIndexing && (node.kind == Node::Kind::total || node.kind == Node::Kind::scan ||
                              node.kind == Node::Kind::attention);
}

/// A kernel that works `onIntegers` has no error at all.
void writeEstimates(CellRun cells, std::span<Estimate> estimates, bool onIntegers,
                    bool withTypical) {
  for (std::ptrdiff_t i = 0; i < std::ssize(estimates); ++i) {
    const Cell& cell = cells[i];
    const bool hasTypical = withTypical && cell.bound > 0 && cell.typical < infinity;
    estimates[i] = {cell.value, onIntegers && cell.bound < infinity ? 0 : cell.bound,
                    cell.magnitude,
                    hasTypical ? cell.typical + underflow(std::abs(cell.value)) : 0};
  }
}

}  // namespace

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

void streamOutput(const Node& output, const Shape& shape, const Box& box, Evaluator& evaluator,
                  const TakePiece& take) {
  if (volumeOf(box) == 0) return;
  const Box whole = boxOf(shape);
  const Strides strides = denseStrides(whole);
  const Edge& value = output.arguments[0];
  const bool onIntegers = value->isIndexing && !isFloating(evaluator.setting.types[output.id]),
             withTypical = evaluator.setting.withTypical;
  evaluator.stream(value, box, [&](const Box& part, const Cells& cells) {
    Piece piece;
    Runs runs(part, {strides, cells.strides});
    // The gates get a large tile in parts that are still in the cache.
    const auto most = std::max(runs.length(), std::int64_t(std::min(volumeOf(part), 0x1p11)));
    std::vector<Estimate> estimates(most);
    Estimate* next = estimates.data();
    const auto handOver = [&] {
      piece.estimates = {estimates.data(), std::exchange(next, estimates.data())};
      take(piece);
      piece.runs.clear();
    };
    const std::ptrdiff_t start = offsetOf(part, whole, strides);
    while (runs.next()) {
      if (next - estimates.data() + runs.length() > most) handOver();
      piece.runs.push_back(
          {std::size_t(start + runs.offset(0)), runs.step(0), std::size_t(runs.length())});
      writeEstimates(CellRun(cells, runs, 1), {next, std::size_t(runs.length())}, onIntegers,
                     withTypical);
      next += runs.length();
    }
    handOver();
  });
}

std::string_view nameOf(Oracle oracle) { return oracleNames.at(std::size_t(oracle)); }

Oracle oracleNamed(std::string_view name) {
  return Oracle(indexOfName("oracle", std::string(name), oracleNames));
}

bool hasTypicalErrors(const Graph& graph) {
  return graph.isDeep || std::ranges::any_of(graph.nodes, [](const Node* node) {
           return sharesErrors(*node) || node->kind == Node::Kind::contraction;
         });
}

std::vector<std::string_view> derivationsOf(const Graph& graph) {
  std::vector<std::string_view> texts;
  for (const Node* node : graph.nodes) {
    if (node->kind == Node::Kind::output || node->isIndexing || !ruleOf(node->kind).derivation)
      continue;
    const std::string_view text = ruleOf(node->kind).derivation(*node);
    if (!text.empty() && std::ranges::count(texts, text) == 0) texts.push_back(text);
  }
  if (graph.isDeep) texts.push_back(layersDerivation);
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
