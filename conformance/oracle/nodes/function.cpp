// The elementary functions. Each moves with its argument's error, and adds one of its own.
#include <numbers>

#include "conformance/graph/patterns.h"
#include "conformance/oracle/accuracy.h"
#include "conformance/oracle/nodes/rule.h"
#include "reference/math/erf.h"
#include "reference/math/trigonometry.h"
#include "reference/ordered/elementwise.h"

namespace ulpine {
namespace {

namespace math = reference::math;

std::string_view derivationOfFunction(const Node& node) {
  using enum Operator;
  if (node.id == alone && node.op != sigmoid && node.op != softplus) {
    return R"(A built-in function of an input has the profile's own figure: under ieee, 2 ULP for sqrt and 4 for
the others. Vulkan's conformance tests round both ends of exp's interval outwards, so a shader's exp
has 1 ULP more than its table says.)";
  }
  switch (node.op) {
    case exp:
    case expm1:
      return R"(eˣ may be taken as exp2(x·log₂e), which rounds twice at the argument's M. With a maximum taken off, x
and that maximum may be scaled apart, and M counts three times. The function adds 4 ULP:
    H = y·expm1(Hₓ + (2 or 3)u·M + 8u).)";
    case sqrt:
      return R"(√x moves by half of x's relative error, and adds 2 ULP. A norm may be scaled by its largest element
first, for 4u more.)";
    case log:
    case log1p:
      return "log x moves by x's relative error, and adds 4 ULP, and 2u|y| for a change of base.";
    case sin:
    case cos:
      return R"(An angle θ is off by its own H, by three roundings once it is reduced to one turn, and by the low
part of a two-part 2π:
    Δ = H + 3u·min(θ, 2π) + 2⁻⁷uθ.
The sine then moves by Δ|cos θ| + Δ²/2, and adds 4 ULP; likewise the cosine. A shading language
promises 2⁻¹¹ within ±π only. Beyond, its device reduces θ in f32, which adds 3uθ to Δ.)";
    case sigmoid:
      return R"(In 1/(1 + e⁻ˣ) or eˣ/(1 + eˣ) the exponential's (8 + 2|x|)u counts by the share 1 − y. A form without
branches has exp(min(x, 0)) above the line, whose 8u counts by min(1, 2y). The sum and the quotient
add 3u. Nothing cancels, so (1 + tanh(x/2))/2, which loses every digit below 0, fails:
    H = y·((1 − y)(Hₓ + (8 + 2|x|)u) + (8·min(1, 2y) + 3)u).)";
    case softplus:
      return R"(log(1 + eˣ) takes the exponential's error by the share sigmoid x, and adds 4 ULP and 3u|y|. Where it
is written with log and not log1p, 1 + eˣ may round, for an absolute u.)";
    default:
      return R"(tanh and erf move by their slope times their argument's H, with a rounding more for a constant
folded into it, and add 4 ULP. As a term of a sum, tanh may come from 1 − 2/(e²ˣ + 1) and erf from
erfc, which reaches 2 and is rounded there. Then each is right to the last places of 1 only.)";
  }
}

class Function {
 public:
  Function(const Node& node, const Setting& setting)
      : node_(node),
        setting_(setting),
        profile_(setting.profile),
        table_(accuracyOf(profile_.base)),
        rounding_(profile_.rounding()),
        division_(profile_.division()),
        expAtZero_(profile_.builtinExp(0)),
        expSlope_(profile_.builtinExp(1) - expAtZero_),
        largest_(setting.largestOf(node)) {}

  double valueAt(double x) const { return calculate(node_.op, {&x, 1}); }

  /// `y` is the function's value at `x`.
  Cell operator()(const Cell& x, double y) const {
    if (!std::isfinite(x.value)) [[unlikely]]
      return atInfinity(x, y);
    Cell made = node_.id == alone ? ofInput(x, y) : ofAny(x, y);
    const bool exponential = node_.op == Operator::exp || node_.op == Operator::expm1;
    if (exponential && y + 32 * made.typical > room_) return Cell::anything(y);
    if (exponential && y + made.bound > room_) made.bound = infinity;
    if (made.bound == 0 && node_.op != Operator::sqrt)
      made.bound = std::numeric_limits<double>::denorm_min();
    settle(made, infinity, largest_);  // An infinity here is a pole or an overflow.
    return made;
  }

  bool hasUsual() const {
    return node_.op == Operator::sigmoid || (node_.op == Operator::exp && node_.id != alone);
  }

  CellLanes usual(const CellLanes& x, Lanes y) const {
    if (node_.op == Operator::sigmoid) return logistic(x, y);
    const CellLanes made = grown(x, y);
    return provided(y + real::max(32 * made.typical, made.bound) <= room_, made);
  }

 private:
  Cell atInfinity(const Cell& x, double y) const {
    if (std::isnan(y) || x.bound != 0) return Cell::anything(y);
    if (std::isinf(y) || (node_.op == Operator::exp && !setting_.special)) return Cell::exact(y);
    return Cell::within(y, 8 * u * std::abs(y) + underflow(y), 0);
  }

  Cell ofInput(const Cell& x, double y) const {
    const auto ulps = [&](double count) {
      return Cell::within(y, y == 0 ? 0 : count * formatOf(Type::f32).ulp(y), 0);
    };
    if (node_.op == Operator::exp)
      return ulps(profile_.builtinExp(x.value) / (2 * u) + table_.shading);
    if (node_.op == Operator::sqrt) return ulps(table_.root);
    if (node_.op == Operator::sigmoid || node_.op == Operator::softplus || table_.shading)
      return ofAny(x, y);
    switch (node_.op) {
      case Operator::tanh: return ulps(table_.tanh);
      case Operator::erf: return ulps(table_.erf);
      case Operator::expm1: return ulps(table_.exp);
      case Operator::log:
      case Operator::log1p: return ulps(table_.log);
      default: return ulps(table_.sinCos);
    }
  }

  /// For a monotone function, whose slope changes by less than 2⁶ times any small step.
  template <class Real>
  CellOf<Real> moved(const CellOf<Real>& x, Real y, Real slope, Real own) const {
    const auto movedFar = [this](double from, double value, double step) {
      return step < infinity ? std::max(std::abs(valueAt(from + step) - value),
                                        std::abs(valueAt(from - step) - value))
                             : infinity;
    };
    const auto movedBy = [&](Real step) {
      return real::usually(step <= 0x1p-12, slope * step * (1 + 64 * step), movedFar, x.value, y,
                           step);
    };
    const Real folded = x.bound > 0 ? rounding_ * real::abs(x.value) : Real(),
               shift = movedBy(x.bound + folded);
    // Its own error is worked out at y, and grows no faster than the value does.
    const Real bound = shift + own + real::min(own / (real::abs(y) + negligible), 0x1p-10) * shift;
    return CellOf<Real>::within(
        y, bound, setting_.withTypical ? movedBy(16 * x.typical) / 16 + own / 2 : Real());
  }

  template <class Real>
  Real errorOfExp(Real x) const {
    return expAtZero_ + (expSlope_ + 2 * rounding_) * real::abs(x);
  }

  template <class Real>
  CellOf<Real> logistic(const CellOf<Real>& x, Real y) const {
    const Real own =
        errorOfExp(x.value) * (1 - y) + expAtZero_ * real::min(1.0, 2 * y) + rounding_ + division_;
    return nonNegative(moved(x, y, y * (1 - y + 0x1p-52), y * own));
  }

  /// The exponential's own relative error at `x`.
  template <class Real>
  Real ownErrorAt(const CellOf<Real>& x) const {
    return expAtZero_ + expSlope_ * real::abs(x.value);
  }

  /// The most that an exponential's argument is off by, with that.
  template <class Real>
  Real errorOfExponent(const CellOf<Real>& x) const {
    return x.bound + (node_.isWeight ? 3 : 2) * rounding_ * x.magnitude + ownErrorAt(x);
  }

  /// eˣ, with no floor.
  template <class Real>
  CellOf<Real> grown(const CellOf<Real>& x, Real y) const {
    const auto movedFar = [](double to, double value) { return reference::exp(to) + value; };
    const auto movedBy = [&](Real step) {
      return real::usually(step < 1, y * growthOf(step), movedFar, x.value + step, y);
    };
    auto made = CellOf<Real>::within(y, movedBy(errorOfExponent(x)), Real());
    if (setting_.withTypical) {
      const Real own = ownErrorAt(x);
      const Real scaled = rounding_ * (node_.arguments[0]->accumulates ? x.value : x.magnitude);
      made.typical =
          movedBy(16 * real::sqrt(x.typical * x.typical + scaled * scaled + own * own / 4)) / 16;
    }
    return made;
  }

  Cell exponential(const Cell& x, double y) const {
    Cell made = grown(x, y);
    if (made.isVague() || y < 8 * negligible)
      made.setFloor(y < 8 * negligible ? 0 : reference::exp(x.value - errorOfExponent(x)));
    made.terms =
        y + made.bound > 0x1p-150;  // A smaller one is 0 in f32, and adds no error to a sum.
    return made;
  }

  Cell root(const Cell& x, double y) const {
    const double least = x.least();
    if (!(least >= 0))
      return Cell::within(y, infinity, 32 * x.typical < x.value ? x.typical / y : infinity);
    const double own = profile_.root() + (node_.reduces ? division_ + 2 * rounding_ : 0);
    const double down = std::min(x.bound, x.value - x.floor), lowest = std::sqrt(least);
    const double shift = x.bound == 0 ? 0
                                      : std::max(down > 0 ? down / (y + lowest) : 0,
                                                 x.bound / (y + std::sqrt(x.value + x.bound)));
    Cell made = Cell::within(
        y, shift + own * (y + shift),
        (32 * x.typical < x.value ? x.typical / (2 * y) : shift) + profile_.root() / 2 * y);
    if (made.isVague()) made.setFloor(lowest * (1 - own));
    return made;
  }

  /// Of `offset` + x.
  Cell logarithm(const Cell& x, double y, double offset) const {
    const double size = offset + x.value, down = std::min(x.bound, x.value - x.floor);
    const double ratio = down < size ? std::max(down / (size - down), x.bound / size) : infinity;
    const double shift = ratio < 0x1p-8 ? ratio : math::log1p(ratio);
    const auto own = [&](double result) {
      return profile_.log(result) + (node_.id == ofWeights ? 0 : 2 * rounding_ * result);
    };
    return Cell::within(y, shift + own(std::abs(y) + shift),
                        (32 * x.typical < size ? x.typical / size : shift) + own(std::abs(y)) / 2);
  }

  Cell trigonometric(const Cell& x, double y) const {
    const double angle = std::abs(x.value), slope = std::sqrt(1 - y * y) + 0x1p-26;
    const double reducing =
        rounding_ * (3 * std::min(angle, 2 * std::numbers::pi) + 0x1p-7 * angle) +
        profile_.reduction(angle + x.bound);
    const auto movedBy = [&](double step) { return std::min(step * (slope + step / 2), 2.0); };
    const double shift = x.bound < infinity ? movedBy(x.bound + reducing) : infinity,
                 own = profile_.sinCos(std::abs(y) + shift);
    return Cell::within(y, shift + own,
                        movedBy(16 * (x.typical + reducing / 2)) / 16 + profile_.sinCos(y) / 2);
  }

  Cell ofAny(const Cell& x, double y) const {
    const double z = x.value;
    switch (node_.op) {
      case Operator::exp: return exponential(x, y);
      case Operator::sqrt: return root(x, y);
      case Operator::log: return logarithm(x, y, 0);
      case Operator::log1p: return logarithm(x, y, 1);
      case Operator::sin:
      case Operator::cos: return trigonometric(x, y);
      case Operator::expm1:  // A shading language has only exp.
        return moved(x, y, y + 1,
                     (table_.shading ? errorOfExp(z) * (y + 1) : 0) + expAtZero_ * std::abs(y));
      case Operator::erf:
        return moved(x, y, x.bound > 0 ? 1.13 * reference::exp(-z * z) : 0,
                     node_.id == insideSum ? profile_.erf(1) + 2 * rounding_ : profile_.erf(y));
      case Operator::tanh: {
        const double slope = 1 - y * y;
        const double fromExp = node_.id == insideSum
                                   ? errorOfExp(2 * z) * slope / 2 + 2 * division_ + 3 * rounding_
                                   : 0;
        return moved(x, y, slope + 0x1p-52, std::max(profile_.tanh(z, y), fromExp));
      }
      case Operator::sigmoid: return logistic(x, y);
      default: {
        const double slope = math::sigmoid(z), lost = node_.id == insideSum ? rounding_ : 0;
        const double own = errorOfExp(z) * (z < 0 ? slope : 1 - slope) +
                           (z < 0 ? 0 : errorOfExp(z)) + profile_.log(y) + 3 * rounding_ * y;
        return nonNegative(moved(x, y, slope, own + lost));
      }
    }
  }

  template <class Real>
  static CellOf<Real> nonNegative(CellOf<Real> cell) {
    cell.floor = typename CellOf<Real>::Short();
    return cell;
  }

  const Node& node_;
  const Setting& setting_;
  const Profile& profile_;
  Accuracy table_;
  double rounding_, division_, expAtZero_, expSlope_, largest_;
  /// On its way to the result an exponential meets other factors, in any order, so it needs room to
  /// spare.
  double room_ = largest_ > largestF32 ? largest_ : 1 / negligible;
};

void evaluateFunction(const Node& node, const Box& box, Evaluator& evaluator, const Cells& out) {
  const Function function(node, evaluator.setting);
  const Cells argument = evaluator.cellsOf(node.arguments[0], box);
  // The values come first and together, so that the exponentials can run on vectors.
  std::vector<double> values(static_cast<std::size_t>(volumeOf(box)));
  double* next = values.data();
  forEachCell(
      box, [&](const Cell& x) { *next++ = x.value; }, argument);
  if (node.op == Operator::exp) {
    reference::ordered::exp(std::span(values));
  } else if (node.op == Operator::sigmoid) {
    reference::ordered::sigmoid(values);
  } else {
    for (double& value : values) value = function.valueAt(value);
  }
  next = values.data();
  const double largest = evaluator.setting.largestOf(node);
  forEachRunOf(box, out, {&argument, 1}, [&](std::ptrdiff_t length, CellRun y, const CellRun* x) {
    inLanes(
        length,
        [&](std::ptrdiff_t i) {
          return function.hasUsual() &&
                 y.offer(i, function.usual(x->fourFrom(i), lanesFrom(next + i)), largest);
        },
        [&](std::ptrdiff_t i) { y[i] = function((*x)[i], next[i]); });
    next += length;
  });
}

}  // namespace

const Rule functionRule{.evaluate = evaluateFunction,
                        .derivation = derivationOfFunction,
                        .hazards = [](const Node& node) {
                          if (node.op == Operator::sin || node.op == Operator::cos)
                            return std::vector{Hazard::angle, Hazard::curve};
                          return node.isWeight ? std::vector<Hazard>() : std::vector{Hazard::curve};
                        }};

}  // namespace ulpine
