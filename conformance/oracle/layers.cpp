#include "conformance/oracle/layers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <unordered_map>

#include "conformance/data/errors.h"
#include "reference/spec/sampling.h"

namespace ulpine {
namespace {

/// The noise in units of σ, and the share of the working limit that the worst run takes. Together
/// they give 12σ|ξ|, which is 16σ where the largest |ξ| of the runs is 4/3. Of 16 runs, it is over
/// 1 for all but one element in 450, and under 1/2, which leaves 6σ, for one in five million.
constexpr double noiseSigmas = 6, shareOfLimit = 0.5;
/// The few decide for an element that is within their limit.
constexpr int fewRuns = 3, manyRuns = 16;
/// Noise that moves a result by more than this share of the usual one is no longer in proportion to
/// its cause, and says nothing of smaller errors.
constexpr double mostLinear = 1.0 / 16;
/// The longest chain of nodes that is worked out on demand.
constexpr int longestRun = 32;
constexpr double mostCells = 0x1p26;

/// Whether its value jumps, so that only noise in its arguments means anything.
bool isDiscrete(const Node& node) {
  using enum Operator;
  if (node.kind == Node::Kind::choice)
    return node.op != select && node.op != min && node.op != max && node.op != abs;
  return node.givesAnIndex();
}

bool rounds(const Node& node) {
  using enum Node::Kind;
  constexpr std::array movers{size,  scalar, index,    input,  choice,
                              shift, gather, extremum, sorted, output};
  return !node.isIndexing && std::ranges::count(movers, node.kind) == 0;
}

/// Uniform, of variance 1/2.
double noiseOf(std::uint64_t key) {
  return double(std::int64_t(reference::splitMix(key).second)) * 0x1p-63 * std::sqrt(1.5);
}

double rootMeanSquareOf(std::span<const Cell> cells) {
  double squares = 0;
  for (const Cell& cell : cells)
    squares += std::abs(cell.value) < largestF32 ? cell.value * cell.value : 0;
  return std::sqrt(squares / double(cells.size()));
}

class Layers {
 public:
  Layers(const Graph& graph, const Setting& setting) : graph_(graph), setting_(setting) {
    findBoxes();
    findEdges();
    findLastUses();
  }

  void evaluate(Evaluator& into) {
    pass(setting_, 0);
    Setting quick = setting_;
    quick.withTypical = quick.withDrift = false;
    const int runs = !setting_.withTypical ? 0 : setting_.withDrift ? manyRuns : fewRuns;
    for (int run = 1; run <= runs; ++run) pass(quick, run);
    for (const auto& [node, part] : parts_) {
      if (!part.isResult) continue;
      for (std::size_t at = 0; at < part.farthest.size(); ++at) {
        Cell& cell = part.result.data[at];
        if (cell.bound == 0 && std::isinf(cell.value)) continue;
        cell.bound = infinity;
        const double least = u * std::abs(cell.value) + negligible;
        cell.typical += (part.farthest[at] / shareOfLimit + least) / workingSigmas;
        if (part.farthest[at] > mostLinear * std::max(part.scale, std::abs(cell.value)))
          cell.typical = infinity;
      }
      into.remember(*node, part.box, part.result);
    }
  }

 private:
  /// What is known of a node that some output needs.
  struct Part {
    Box box;
    /// Whether an error of its own would be shared, or magnified, by a node that uses it.
    bool isExposed = false;
    /// Whether it is at the edge of a layer, and so is held whole.
    bool isEdge = false, isResult = false;
    /// Since the edges below it: whether anything rounds, and the longest chain.
    bool inexact = false;
    int run = 0;
    /// The place, among the nodes, of the last edge that needs it.
    std::size_t lastUse = 0;
    /// For each cell of an edge, its σ and its value.
    std::vector<std::pair<float, float>> plain;
    /// The root mean square of those values.
    double scale = 0;
    /// Of a result: its cells without noise, and the farthest that noise has moved each.
    Cells result;
    std::vector<double> farthest;
  };

  Part& demand(const Node& node, const Box& box) {
    const auto [known, isNew] = parts_.try_emplace(&node, Part{box});
    for (std::size_t axis = 0; axis < box.size() && !isNew; ++axis) {
      Span& span = known->second.box[axis];
      const std::int64_t end = std::max(span.end(), box[axis].end());
      span.first = std::min(span.first, box[axis].first);
      span.count = end - span.first;
    }
    return known->second;
  }

  void findBoxes() {
    for (const Node* output : graph_.outputs) {
      const Edge& value = output->arguments[0];
      // What only moves its inputs stays exact.
      if (value->isIndexing || (value->layers == 0 && value->height <= longestRun)) continue;
      demand(*value.node, boxAlong(value, boxOf(setting_.operands[output->id].shape()))).isResult =
          true;
    }
    for (auto node = graph_.nodes.rbegin(); node != graph_.nodes.rend(); ++node) {
      if (parts_.contains(*node)) demandArguments(**node);
    }
  }

  void demandArguments(const Node& node) {
    Evaluator indices(setting_);
    const Box whole = indices.withInner(node, parts_.at(&node).box);
    for (std::size_t i = 0; i < node.arguments.size(); ++i) {
      const Edge& edge = node.arguments[i];
      if (edge->isIndexing || indices.passesOver(node, i)) continue;
      Box along = boxAlong(edge, whole);
      for (std::size_t axis = 0, next = 1; axis < along.size(); ++axis) {
        if (edge.axes[axis] >= 0) continue;
        const double extent = indices.cellsOf(node.arguments[next + 1], whole).data->value;
        along[axis] = node.arguments[next]->isIndexing || extent == infinity
                          ? indices.spanChosenBy(node, next, whole)
                          : Span{0, std::int64_t(extent)};
        next += 2;
      }
      if (volumeOf(along) == 0) continue;
      demand(*edge.node, along).isExposed |=
          edge.axes.size() < whole.size() || node.kind == Node::Kind::gather || isDiscrete(node);
    }
  }

  void findEdges() {
    for (const Node* node : graph_.nodes) {
      const auto found = parts_.find(node);
      if (found == parts_.end()) continue;
      Part& part = found->second;
      part.inexact = rounds(*node);
      for (const Edge& edge : node->arguments) {
        const auto below = parts_.find(edge.node);
        if (below == parts_.end() || below->second.isEdge) continue;
        part.inexact = part.inexact || below->second.inexact;
        part.run = std::max(part.run, below->second.run + 1);
      }
      part.isEdge = part.isResult || part.run >= longestRun ||
                    (part.inexact && (part.isExposed || node->users > 1));
      if (part.isEdge && volumeOf(part.box) > mostCells)
        throw InputError("a layer of this formula is past the limit of 2^26 elements");
    }
  }

  void findLastUses() {
    for (std::size_t place = graph_.nodes.size(); place-- > 0;) {
      const auto found = parts_.find(graph_.nodes[place]);
      if (found == parts_.end()) continue;
      const std::size_t use = found->second.isEdge ? place : found->second.lastUse;
      for (const Edge& edge : found->first->arguments) {
        if (const auto below = parts_.find(edge.node); below != parts_.end())
          below->second.lastUse = std::max(below->second.lastUse, use);
      }
    }
  }

  /// Run 0 has no noise, and finds each σ.
  void pass(const Setting& setting, int run) {
    Evaluator edges(setting);
    std::multimap<std::size_t, const Node*> expiring;
    for (std::size_t place = 0; place < graph_.nodes.size(); ++place) {
      const Node& node = *graph_.nodes[place];
      const auto found = parts_.find(&node);
      if (found == parts_.end() || !found->second.isEdge) continue;
      Part& part = found->second;
      const Cells cells = Evaluator(setting, &edges).cellsOf(node, part.box);
      const std::span all(cells.data, std::size_t(volumeOf(part.box)));
      if (part.isResult) recordResult(part, all, run);
      makeExact(node, part, all, run, std::uint64_t(run) << 32 | place);
      edges.remember(node, part.box, cells);
      expiring.emplace(part.lastUse, &node);
      for (; !expiring.empty() && expiring.begin()->first <= place;
           expiring.erase(expiring.begin()))
        edges.forget(*expiring.begin()->second);
    }
  }

  static void recordResult(Part& part, std::span<const Cell> cells, int run) {
    if (run == 0) {
      part.result = Cells::denseOver(part.box);
      std::ranges::copy(cells, part.result.data);
      return part.farthest.resize(cells.size());
    }
    for (std::size_t at = 0; at < cells.size(); ++at) {
      const double value = part.result.data[at].value,
                   moved = cells[at].value == value ? 0 : std::abs(cells[at].value - value);
      part.farthest[at] = moved < infinity ? std::max(part.farthest[at], moved) : infinity;
    }
  }

  /// Equal values round alike, and a kernel's tails make them differ. So half of the noise goes by
  /// the value, and half by the place.
  static void makeExact(const Node& node, Part& part, std::span<Cell> cells, int run,
                        std::uint64_t key) {
    // A factor may yet be multiplied into a written sum, so that keeps its M.
    const bool isOpen = run == 0 && node.writtenTerms > 1 && !node.accumulates;
    // Noise that makes up much of a norm is then normalised too, whatever its size.
    const bool isNorm = node.is(Node::Kind::function, Operator::sqrt);
    if (run == 0) part.scale = rootMeanSquareOf(cells);
    // A gate that has flipped shows that others could, which no run may happen to flip. Curves bend
    // over a distance of about 1.
    const double usual = isNorm ? 0 : std::max(part.scale, 1.0);
    key = reference::splitMix(key).second;
    part.plain.resize(cells.size());
    for (std::size_t at = 0; at < cells.size(); ++at) {
      Cell& cell = cells[at];
      auto& [typical, value] = part.plain[at];
      if (run == 0) {
        typical = float(cell.bound == 0 ? 0 : cell.typical);
        value = float(cell.value);
      } else if (std::abs(cell.value - value) >
                 mostLinear * std::max<double>(usual, std::abs(value))) {
        cell.value = notANumber;
      } else if (typical > 0 && typical < infinity) {
        cell.value += noiseSigmas * typical *
                      (noiseOf(key + at) + noiseOf(~key + std::bit_cast<std::uint32_t>(value)));
      }
      const double magnitude = cell.magnitude;
      cell = typical < infinity ? Cell::exact(cell.value) : Cell::anything(cell.value);
      if (isOpen) cell.magnitude = std::max(magnitude, cell.magnitude);
    }
  }

  const Graph& graph_;
  const Setting& setting_;
  std::unordered_map<const Node*, Part> parts_;
};

}  // namespace

const std::string_view layersDerivation =
    R"(Through so many layers H excludes nothing, and only the working limit applies. Each layer has the σ
above, from exact inputs. The formula is run again with noise of 6σ on each layer's results, and an
element's limit is 16σ of the last layer plus twice the farthest that any run moved it. Three runs
decide, or sixteen where an error is past their limit. An element that the noise moves by a sixteenth
of the output's usual size is not judged, nor is one that depends on a step which it moves so far.)";

void evaluateInLayers(const Graph& graph, Evaluator& evaluator) {
  Layers(graph, evaluator.setting).evaluate(evaluator);
}

}  // namespace ulpine
