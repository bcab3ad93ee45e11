#include "conformance/oracle/nodes/leaves.h"

#include "conformance/oracle/nodes/rule.h"

namespace ulpine {
namespace {

Cell numberOf(const Node& node, const Setting& setting) {
  if (node.kind == Node::Kind::size) return wholeCell(double(setting.sizes[node.id]));
  if (node.kind == Node::Kind::scalar) return Cell::exact(setting.scalars[node.id]);
  if (node.id <= 0) return node.id < 0 ? Cell::anything(0) : Cell::exact(node.number);
  const double error = setting.profile.rounding() * std::abs(node.number);
  return Cell::within(node.number, node.id * error, error);
}

void evaluateNumber(const Node& node, const Box&, Evaluator& evaluator, const Cells& out) {
  *out.data = numberOf(node, evaluator.setting);
}

void evaluateIndex(const Node&, const Box& box, Evaluator&, const Cells& out) {
  for (std::int64_t i = 0; i < box[0].count; ++i)
    out.data[i * out.strides[0]] = wholeCell(double(box[0].first + i));
}

void evaluateInput(const Node& node, const Box& box, Evaluator& evaluator, const Cells& out) {
  const Tensor& tensor = evaluator.setting.operands[node.id];
  const Box whole = boxOf(tensor.shape());
  Box inside = box;
  if (!contains(whole, box)) {
    forEachCell(
        box, [](Cell& cell) { cell = strayCell(); }, out);
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      const std::int64_t first = std::max<std::int64_t>(box[axis].first, 0);
      inside[axis] = {first, std::min(box[axis].end(), whole[axis].count) - first};
      if (inside[axis].count <= 0) return;
    }
  }
  const Strides strides = denseStrides(whole);
  const std::ptrdiff_t start = offsetOf(inside, whole, strides);
  Cell* const cells = out.part(inside, box).data;
  withReader(tensor, [&](auto read) {
    for (Runs runs(inside, {out.strides, strides}); runs.next();) {
      Cell* const to = cells + runs.offset(0);
      const std::ptrdiff_t from = start + runs.offset(1), toStep = runs.step(0),
                           fromStep = runs.step(1);
      for (std::int64_t i = 0, length = runs.length(); i < length; ++i)
        to[i * toStep] = read(from + i * fromStep);
    }
  });
}

}  // namespace

const Rule numberRule{.evaluate = evaluateNumber,
                      .derivation = [](const Node& node) -> std::string_view {
                        return node.kind == Node::Kind::constant && node.id > 0
                                   ? "A constant that f32 cannot hold is off by u for each "
                                     "rounding that goes into it."
                                   : "";
                      }};
const Rule indexRule{.evaluate = evaluateIndex};
const Rule inputRule{.evaluate = evaluateInput};

}  // namespace ulpine
