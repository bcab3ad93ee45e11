#include "conformance/cases/views.h"

#include <fmt/format.h>
#include <algorithm>
#include <numeric>

#include "conformance/data/bytes.h"

namespace ulpine {
namespace {

using Axes = std::vector<std::uint32_t>;

bool includes(std::uint32_t axes, std::size_t axis) { return (axes >> axis & 1U) != 0; }

/// Those whose strides may change, in order. A block's elements stay together.
Axes freeAxesOf(const Operand& operand, Freedom freedom) {
  Axes axes;
  for (std::uint32_t axis = 0; axis + operand.isBlock() < operand.extents.size(); ++axis) {
    if (includes(freedom.axes, axis)) axes.push_back(axis);
  }
  return axes;
}

/// All axes, with the free ones as `outermostFirst` has them. Each takes along those that are
/// packed around it, and the axes after the last stay innermost.
Axes orderOf(const Operand& operand, const Axes& outermostFirst) {
  Axes order;
  for (const std::uint32_t axis : outermostFirst) {
    std::uint32_t first = axis;
    while (first > 0 && std::ranges::count(outermostFirst, first - 1) == 0) --first;
    while (first <= axis) order.push_back(first++);
  }
  while (order.size() < operand.extents.size()) order.push_back(std::uint32_t(order.size()));
  return order;
}

/// The least offset or gap, in elements or blocks.
std::uint32_t leastGapOf(const Operand& operand, Freedom freedom) {
  const auto unit = std::uint32_t(blockLength(operand.typeUnder(Type::f32)));
  return std::lcm(std::clamp(freedom.multiple, 1U, 1024U), unit) / unit;
}

/// An axis that is packed around one of stride 0 would have stride 0 too.
bool mayBroadcast(const Op& op, std::size_t operand, Freedom freedom, std::uint32_t axis) {
  const Operand& declared = op.operands[operand];
  return !declared.isWritten() && declared.isFloating() && !op.particulars.byHand &&
         !op.particulars.anyPadding && !op.particulars.held.contains(declared.name) &&
         (axis == 0 || includes(freedom.axes, axis - 1));
}

/// Calls `visit(first, other)` for the bytes of each slice along `axis` but the first.
bool allSlices(const Tensor& tensor, const Shape& shape, std::size_t axis, auto visit) {
  const std::size_t slice = bytesOf(tensor.type(), View::dense(shape).strides[axis]);
  for (std::size_t first = 0; first < tensor.bytes().size(); first += slice * shape[axis]) {
    for (std::size_t i = 1; i < shape[axis]; ++i) {
      if (!visit(first, first + i * slice, slice)) return false;
    }
  }
  return true;
}

View viewOf(const Tensor& tensor, const Shape& shape, const Arrangement& arrangement) {
  const std::size_t unit = blockLength(tensor.type()), rank = shape.size();
  const auto repeats = [bytes = tensor.bytes()](std::size_t first, std::size_t other,
                                                std::size_t count) {
    return sameBytes(bytes.subspan(first, count), bytes.subspan(other, count));
  };
  View view{arrangement.offset * unit, std::vector<std::uint64_t>(rank)};
  std::uint64_t inside = 1;
  for (std::size_t place = rank; place-- > 0;) {
    const std::size_t axis = arrangement.order.empty() ? place : arrangement.order[place];
    if (includes(arrangement.broadcast, axis) && allSlices(tensor, shape, axis, repeats)) continue;
    view.strides[axis] =
        inside + (arrangement.padding.empty() ? 0 : arrangement.padding[axis] * unit);
    inside = view.strides[axis] * shape[axis];
  }
  return view;
}

}  // namespace

bool Arrangement::fits(const Operand& operand) const {
  const std::size_t rank = operand.extents.size();
  Axes own(rank);
  std::iota(own.begin(), own.end(), 0);
  const bool keepsBlocks = (order.empty() || order.back() == rank - 1) &&
                           (padding.empty() || padding.back() == 0) &&
                           !includes(broadcast, rank - 1);
  return (order.empty() || std::ranges::is_permutation(order, own)) &&
         (padding.empty() || padding.size() == rank) && (broadcast == 0 || !operand.isWritten()) &&
         (keepsBlocks || !operand.isBlock());
}

double Arrangement::reachOver(const Shape& shape, Type type) const {
  const auto unit = double(blockLength(type));
  double inside = 1;
  for (std::size_t place = shape.size(); place-- > 0;) {
    const std::size_t axis = order.empty() ? place : order[place];
    inside = (inside + (padding.empty() ? 0 : unit * padding[axis])) * double(shape[axis]);
  }
  return inside + unit * offset;
}

std::vector<Arrangement> simpleArrangements(const Op& op, std::size_t operand, Freedom freedom) {
  const Operand& declared = op.operands[operand];
  const Axes free = freeAxesOf(declared, freedom);
  const std::uint32_t least = leastGapOf(declared, freedom);
  std::vector<Arrangement> all;
  // A kernel may take only numbers that keep its vectors aligned, so there are round ones too.
  if (freedom.offset) all = {{.offset = least}, {.offset = std::lcm(least, 64U)}};
  for (std::size_t i = 0; i < free.size(); ++i) {
    const std::uint32_t axis = free[i];
    const bool isLast = axis + 1 == declared.extents.size();
    for (const std::uint32_t gap : isLast ? Axes{1} : Axes{least, std::lcm(least, 64U)})
      all.emplace_back(Arrangement{.padding = Axes(declared.extents.size())}).padding[axis] = gap;
    if (mayBroadcast(op, operand, freedom, axis)) all.push_back({.broadcast = 1U << axis});
    if (i == 0) continue;
    Axes swapped = free;
    std::swap(swapped[i - 1], swapped[i]);
    all.push_back({.order = orderOf(declared, swapped)});
  }
  return all;
}

Arrangement drawArrangement(const Op& op, std::size_t operand, Freedom freedom, Random& random) {
  const Operand& declared = op.operands[operand];
  Axes free = freeAxesOf(declared, freedom);
  const bool round = random.oneIn(2);
  const auto gap = [&] {
    return leastGapOf(declared, freedom) *
           std::uint32_t(round ? 16 * random.below(4) : random.below(8));
  };
  Arrangement made{.offset = freedom.offset ? gap() : 0};
  if (free.empty()) return made;
  for (std::size_t i = random.oneIn(3) ? free.size() : 0; i > 1; --i)
    std::swap(free[i - 1], free[random.below(i)]);
  made.order = orderOf(declared, free);
  made.padding.resize(made.order.size());
  for (const std::uint32_t axis : free) {
    made.padding[axis] = axis == made.order.back() ? random.oneIn(4) : gap();
    if (mayBroadcast(op, operand, freedom, axis) && random.oneIn(8)) made.broadcast |= 1U << axis;
  }
  return made;
}

void repeatAlong(std::uint32_t axes, Tensor& tensor) {
  for (std::size_t axis = 0; axis < tensor.shape().size(); ++axis) {
    if (!includes(axes, axis)) continue;
    const auto copy = [bytes = tensor.editBytes()](std::size_t first, std::size_t other,
                                                   std::size_t count) {
      copyBytes(bytes.subspan(first, count), &bytes[other]);
      return true;
    };
    allSlices(tensor, tensor.shape(), axis, copy);
  }
}

std::vector<View> viewsOf(const Case& testCase, const Arrangements& arrangements) {
  std::vector<View> views;
  bool allDense = true;
  for (std::size_t i = 0; i < arrangements.size(); ++i) {
    const Shape shape = testCase.op->operands[i].shapeAt(testCase.call.sizes);
    views.push_back(viewOf(testCase.operands[i], shape, arrangements[i]));
    allDense = allDense && views.back() == View::dense(shape);
  }
  return allDense ? std::vector<View>() : views;
}

std::string describeViews(const Case& testCase, const std::vector<View>& views) {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < views.size(); ++i) {
    const Operand& operand = testCase.op->operands[i];
    const View dense = View::dense(operand.shapeAt(testCase.call.sizes));
    if (views[i] == dense) continue;
    std::string& part = parts.emplace_back(operand.name);
    if (views[i].offset != 0) part += fmt::format(" at offset {}", views[i].offset);
    if (views[i].strides != dense.strides)
      part += fmt::format(" with strides [{}]", fmt::join(views[i].strides, ","));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

void forEachRun(Type type, const Shape& shape, const View& view,
                const std::function<void(std::size_t, std::size_t, std::size_t)>& visit) {
  std::size_t outer = shape.size(), run = 1;
  while (outer > 0 && (view.strides[outer - 1] == run || shape[outer - 1] == 1))
    run *= shape[--outer];
  Shape position(outer);
  for (std::size_t own = 0, placed = view.offset;; own += run) {
    visit(bytesOf(type, own), bytesOf(type, placed), bytesOf(type, run));
    std::size_t axis = outer;
    for (; axis > 0 && ++position[axis - 1] == shape[axis - 1]; --axis) {
      placed -= (shape[axis - 1] - 1) * view.strides[axis - 1];
      position[axis - 1] = 0;
    }
    if (axis == 0) return;
    placed += view.strides[axis - 1];
  }
}

}  // namespace ulpine
