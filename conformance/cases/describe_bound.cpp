#include "conformance/cases/describe_bound.h"

#include <fmt/format.h>
#include <algorithm>
#include <set>

#include "conformance/cases/shapes.h"
#include "conformance/cases/variation.h"

namespace ulpine {
namespace {

/// Of the sizes that say how long a sum is.
std::string lengthsAt(const Op& op, const Sizes& sizes) {
  std::set<int> ids;
  const auto addSizes = [&](const Syntax& part) {
    if (part.kind == Syntax::Kind::size) ids.insert(part.id);
  };
  if (op.formula) {
    op.formula->forEachTree([&](const Syntax& tree) {
      forEachPart(tree, [&](const Syntax& part) {
        for (const Binder& binder : part.binders)
          forEachPart(op.formula->indexExtents[binder.id].value_or(binder.below[0]), addSizes);
      });
    });
  }
  std::string text;
  for (const int id : ids) text += fmt::format(" {}={}", op.sizes[id].name, sizes[id]);
  return text.empty() ? "" : " at" + text;
}

}  // namespace

std::string describeBound(const Op& op) {
  if (op.isDeep()) return "as measured through its layers";
  const ShapeSpace shapes(op, {});
  std::optional<Sizes> sizes = shapes.draw(0, 0x1p8);
  // The one that is longest every way.
  const auto merit = [&](const Sizes& shape) {
    double product = 1;
    for (const std::uint64_t size : shape) product *= std::bit_width(size + 1);
    return op.work(shape) <= 0x1p17 && shapes.admits(shape) ? product : 0;
  };
  for (const Sizes& fixed : fixedShapesOf(op)) {
    if (merit(fixed) > (sizes ? merit(*sizes) : 0)) sizes = fixed;
  }
  if (!sizes || op.work(*sizes) > 0x1p22) return "as derived";
  const std::size_t plain = op.unitFamily();
  Case made = makeCase(op, Type::f32, Domain(Type::f32, {}), {*sizes, plain, 1, 1});
  made.call.scalars = op.usualScalars();
  for (float& scalar : made.call.scalars)
    scalar *= 1 - 0x1p-20F;  // A power of two would not round.
  made.inputs = Inputs::any;
  confine(made);
  std::vector<double> ulps;
  const Expectation expectation = made.expect({});
  for (const Estimate& estimate : expectation.front().elements) {
    const double scale = std::max(std::abs(estimate.value), estimate.scale);
    if (estimate.bound < scale / 16 && scale < infinity)
      ulps.push_back(estimate.bound / formatOf(Type::f32).ulp(scale));
  }
  if (ulps.empty()) return "as derived";
  if (std::ranges::max(ulps) == 0) return "exact";
  std::erase(ulps, 0);
  const auto middle = ulps.begin() + std::ssize(ulps) / 2;
  std::ranges::nth_element(ulps, middle);
  return fmt::format("{:.0f} ULP{}", std::ceil(*middle), lengthsAt(op, *sizes));
}

}  // namespace ulpine
