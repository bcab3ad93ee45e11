// Each backward formula against the derivative of its forward one, all in MPFR.
#include <map>

#include "conformance/cases/shapes.h"
#include "conformance/judge/verdict/gates.h"
#include "conformance/ops/catalogue.h"
#include "testing.h"

namespace ulpine {
namespace {

using reference::exact::Real;
using Tensors = std::map<std::string, Tensor>;

/// A call whose floating operands are in binary64, so that a small step away from one is exact.
struct Point {
  const Op& op;
  Sizes sizes;
  std::vector<float> scalars;
  std::vector<Tensor> operands;

  /// Of the operand with this number, which is written.
  std::vector<Real> result(std::size_t operand) const {
    const auto earlier =
        std::ranges::count_if(std::span(op.operands).first(operand), &Operand::isWritten);
    return reference::exact::tabulate(
        operands[operand].size(), exactValuesOf({*op.formula, sizes, scalars, operands}, earlier));
  }
};

/// With the values of `known` for the operands that it names. It gains the others. An op's sizes
/// and scalars go by the names that they have in `named`.
Point pointOf(const Op& op, const Case& named, Tensors& known, Random& random) {
  Point point{op};
  for (const Size& size : op.sizes) point.sizes.push_back(named.size(size.name));
  for (const Scalar& scalar : op.scalars) point.scalars.push_back(float(named.scalar(scalar.name)));
  for (const Operand& operand : op.operands) {
    Tensor drawn(Type::f64, operand.shapeAt(point.sizes));
    // Odd multiples of 2⁻⁸ keep away from relu's corner.
    for (std::size_t i = 0; i < drawn.size(); ++i)
      drawn.set(i, (2 * double(random.below(512)) - 511) / 256);
    const Tensor& first = operand.isFloating() ? drawn : named[operand.name];
    point.operands.push_back(known.try_emplace(operand.name, first).first->second);
  }
  return point;
}

/// Of Σ dy·y, or of a loss, with respect to one element. A central difference errs by about step².
Real slopeOf(Point forward, std::size_t operand, std::size_t element, const Tensors& known) {
  constexpr double step = 0x1p-40;
  const double x = forward.operands[operand][element];
  const auto at = [&](double moved) {
    forward.operands[operand].set(element, moved);
    const std::vector<Real> y = forward.result(forward.operands.size() - 1);
    return reference::exact::total(y.size(), [&](std::size_t i) {
      return known.contains("dy") ? known.at("dy")[i] * y[i] : y[i];
    });
  };
  return (at(x + step) - at(x - step)) / (2 * step);
}

/// The largest difference between a gradient and the slope. NaN stays.
double worstGradientOf(const Op& backward, const Case& named, Random& random) {
  const Op& op = opNamed(backward.name.substr(0, backward.name.size() - 4));
  Tensors known;
  const Point forward = pointOf(op, named, known, random);
  // Some gradients start from the forward op's output.
  const std::vector<Real> y = forward.result(op.operands.size() - 1);
  for (std::size_t i = 0; i < y.size(); ++i) known[op.operands.back().name].set(i, double(y[i]));
  const Point point = pointOf(backward, named, known, random);
  double worst = -1;
  for (std::size_t o = 0; o < backward.operands.size(); ++o) {
    const Operand& gradient = backward.operands[o];
    if (!gradient.isWritten()) continue;
    const std::vector<Real> after = point.result(o);
    for (std::size_t i = 0; i < after.size(); ++i) {
      const Real slope = slopeOf(forward, op.operandIndex(gradient.name.substr(1)), i, known);
      const double before = gradient.isRead() ? point.operands[o][i] : 0;
      worst =
          worse(worst, std::abs(double(after[i] - before - slope)) / (1 + std::abs(double(slope))));
    }
  }
  return worst;
}

TEST_CASE("Each backward op gives the derivative of its forward op") {
  Random random(1);
  for (const Op* op : catalogue()) {
    if (!op->name.ends_with("_bwd")) continue;
    for (std::uint64_t round = 0; round < 3; ++round) {
      // Sizes differ, so that no two can stand for each other.
      Sizes sizes;
      for (std::size_t i = 0; i < op->sizes.size(); ++i) sizes.push_back(2 + (i + round) % 3);
      op->reconcile(sizes);
      Case named = makeCase(*op, Type::f32, Domain(Type::f32, {}), {sizes, 0, round, round});
      // The last is above a row's norm, which l2_norm takes another branch for.
      std::ranges::fill(named.call.scalars, std::array{0x1p-10f, 0.75f, 8.f}[round]);
      INFO(op->name << ' ' << describeCall(*op, named.call));
      const double worst = worstGradientOf(*op, named, random);
      // An output that is an input here was rounded to binary64.
      CHECK((worst >= 0 && worst < 0x1p-48));
    }
  }
}

}  // namespace

}  // namespace ulpine
