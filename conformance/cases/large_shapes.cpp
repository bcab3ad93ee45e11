#include "conformance/cases/large_shapes.h"

#include <algorithm>
#include <map>
#include <set>

namespace ulpine {
namespace {

constexpr double mostWork = 1.2 * 0x1p25;

/// Each size a little above its least.
Sizes smallShapeOf(const Op& op, std::uint64_t above) {
  Sizes sizes;
  for (const Size& size : op.sizes)
    sizes.push_back(std::min(size.least + (size.isExtent ? above : 0), size.most));
  return sizes;
}

/// Of the sizes in that extent, the one that cases take farthest: `past` in past+t.
std::optional<std::size_t> sizeBehind(const Op& op, std::size_t operand, std::size_t axis) {
  std::optional<std::size_t> found;
  forEachPart(op.operands[operand].extents[axis], [&](const Syntax& part) {
    if (part.kind == Syntax::Kind::size &&
        (!found || op.sizes[part.id].reach > op.sizes[*found].reach))
      found = part.id;
  });
  return found;
}

class LargeShapes {
 public:
  LargeShapes(const Op& op, const ShapeSpace& shapes) : op_(op), shapes_(shapes) {}

  std::vector<Sizes> all() && {
    for (std::size_t axis = 0; axis < op_.sizes.size() && op_.sizes.size() > 1; ++axis) {
      Sizes sizes = smallShapeOf(op_, 0);
      sizes[axis] = std::min<std::uint64_t>(op_.sizes[axis].reach, 16384);
      if (sizes[axis] >= 8192)
        add(grownTogether(op_, sizes, 0x1p21 / double(op_.sizes.size()), false, axis), axis);
    }
    if (op_.aims.scores) {
      addAttention(*op_.aims.scores);
    } else {
      addLogits();
      addWeights();
    }
    return std::move(found_);
  }

 private:
  void add(Sizes sizes, std::optional<std::size_t> pinned) {
    op_.reconcile(sizes);
    const std::optional<Sizes> met = shapes_.nearest(sizes, pinned);
    if (met && op_.work(*met) <= mostWork && std::ranges::count(found_, *met) == 0)
      found_.push_back(*met);
  }

  void addLogits() {
    for (const Hazard hazard : {Hazard::logits, Hazard::ranks}) {
      if (!op_.aims.has(hazard) || op_.aims.byHazard.at(hazard).front().axes.size() != 1) continue;
      const Aim& aim = op_.aims.byHazard.at(hazard).front();
      const std::optional<std::size_t> axis = sizeBehind(op_, aim.operand, aim.axes[0]);
      if (!axis) continue;
      Sizes sizes = smallShapeOf(op_, 2);
      sizes[*axis] = 262144;
      add(sizes, axis);
    }
  }

  void addAttention(const Scores& scores) {
    const std::optional<std::size_t> keys =
        scores.keyAxes.size() == 1 ? sizeBehind(op_, scores.keys.operand, scores.keyAxes[0])
                                   : std::nullopt;
    if (!keys) return;
    const auto with = [&](const std::map<std::string, std::uint64_t>& values, std::uint64_t count) {
      Sizes sizes = smallShapeOf(op_, 1);
      for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
        if (values.contains(op_.sizes[axis].name)) sizes[axis] = values.at(op_.sizes[axis].name);
      }
      sizes[*keys] = count;
      add(sizes, keys);
    };
    with({{"heads", 1}, {"kv_heads", 1}, {"dim", 16}}, 131072);
    with({{"heads", 32}, {"kv_heads", 8}, {"dim", 128}}, 8192);
  }

  /// They are taken to be the last matrix that is only read.
  void addWeights() {
    if (!op_.graph || !op_.graph->has(Node::Kind::contraction)) return;
    for (std::size_t i = op_.operands.size(); i-- > 0;) {
      const Operand& operand = op_.operands[i];
      if (operand.isWritten() || operand.extents.size() != 2) continue;
      const auto first = sizeBehind(op_, i, 0), second = sizeBehind(op_, i, 1);
      if (!first || !second) continue;
      for (const std::uint64_t side : {4096, 2048, 1024}) {
        Sizes sizes = smallShapeOf(op_, 15);
        sizes[*first] = sizes[*second] = side;
        if (op_.work(sizes) <= mostWork) return add(sizes, first);
      }
    }
  }

  const Op& op_;
  const ShapeSpace& shapes_;
  std::vector<Sizes> found_;
};

}  // namespace

std::vector<Sizes> largeShapesOf(const Op& op, const ShapeSpace& shapes) {
  return LargeShapes(op, shapes).all();
}

std::optional<Sizes> hugeShapeOf(const Op& op, const ShapeSpace& shapes, std::size_t size,
                                 double elements) {
  const auto widthAt = [&](const Sizes& sizes) {
    double widest = 0;
    for (const Operand& operand : op.operands) {
      if (Spread{size}.leads(operand))
        widest = std::max(widest, double(operand.elementsAt(sizes)) / double(sizes[size]));
    }
    return widest;
  };
  // Rows are of an odd length, so that no offset is a round number, and as long as is cheap.
  const std::size_t others = std::max<std::size_t>(op.sizes.size() - 1, 1);
  for (const std::uint64_t above : {others == 1 ? 1020 : 30, 10, 4, 2}) {
    Sizes sizes = smallShapeOf(op, above);
    sizes[size] = 1024;
    op.reconcile(sizes);
    if (const auto met = shapes.nearest(sizes, size)) sizes = *met;
    if (!op.admits(sizes)) continue;
    sizes[size] = std::uint64_t(1.03 * elements / widthAt(sizes)) | 1;
    // Indices into a table are cheap, and it takes many to meet each part of it.
    for (std::size_t other = 0; other < sizes.size(); ++other) {
      Sizes more = sizes;
      more[other] = std::max<std::uint64_t>(sizes[other], 1021);
      if (op.admits(more) && shapes.admits(more) && op.sizes[other].isExtent &&
          op.work(more) <= 1.02 * op.work(sizes))
        sizes = more;
    }
    const std::optional<Sizes> met = shapes.nearest(sizes, size);
    if (met && op.work(*met) <= 4.5 * elements && widthAt(*met) * double((*met)[size]) > elements &&
        widthAt(*met) <= 0x1p17)
      return met;
  }
  return std::nullopt;
}

}  // namespace ulpine
