// Products and quotients that are written out: a·b²/c.
#include <bit>

#include "conformance/oracle/nodes/rule.h"
#include "conformance/oracle/nodes/summation.h"

namespace ulpine {
namespace {

constexpr std::string_view productDerivation =
    R"(A product of k factors, taken in any order, meets k − 1 roundings; a quotient has one more, since it
may be a reciprocal and a product. They are charged against M, the product with its widest sum
multiplied out, so a kernel may distribute over one sum, but not over two: E[x²] − E[x]² is not a
variance. With each factor as far off as it may be,
    H = Π(|vᵢ| + Hᵢ) − Π|vᵢ| + (k − 1)u·M.
A scale on a sum of products may be put, as its root, on both multiplicands, for 3u·M more. A partial
product below 2⁻¹²⁶ may be lost, and where one may overflow, nothing is judged. Exact factors whose significands fit 24 bits together stay exact.)";

/// The significand of `x` as an odd whole number.
double oddPartOf(double x) {
  constexpr std::uint64_t hiddenBit = std::uint64_t(1) << 52;
  const std::uint64_t significand = std::bit_cast<std::uint64_t>(x) % hiddenBit + hiddenBit;
  return double(std::int64_t(significand >> std::countr_zero(significand)));
}

bool isPowerOfFour(double x) {
  int exponent = 0;
  return std::frexp(x, &exponent) == 0.5 && exponent % 2 != 0;
}

/// 1/`cell`, before any rounding.
template <class Real>
CellOf<Real> reciprocalOf(const CellOf<Real>& cell) {
  const Real value = 1 / cell.value, size = real::abs(cell.value), inverse = real::abs(value);
  const Real closer = real::min(cell.bound, cell.value > 0 ? cell.value - cell.floor : infinity);
  const Real growth = real::max(closer / (size - closer), cell.isVague() ? 1.0 : Real());
  const Real error = cell.bound == 0 ? Real() : closer < size ? inverse * growth : infinity;
  return CellOf<Real>::within(value, error,
                              32 * cell.typical < size ? cell.typical * inverse * inverse : error);
}

/// A product before its own roundings.
template <class Real>
struct Factors {
  /// Its value, and the H and σ that it inherits.
  CellOf<Real> cell;
  /// The product of the factors' magnitudes, and that of the divisors.
  Real size, below;
  /// M with no total multiplied out, which is where roundings typically happen.
  Real spread;
  /// The least that a partial product may be, and the sum of the factors' H.
  Real smallest, inherited;
};

class Product {
 public:
  Product(const Node& node, const Setting& setting)
      : node_(node), setting_(setting), largest_(setting.largestOf(node)) {
    const Profile& profile = setting.profile;
    bool anyAbove = false, anyScale = false, anyProducts = false;
    for (std::size_t a = 0; a < node.arguments.size(); ++a) {
      const Edge& edge = node.arguments[a];
      const int power = node.powers[a];
      factors_.insert(factors_.end(), std::abs(power),
                      {a, power < 0, power == 1, edge->accumulates});
      roundings_ += power > 0 ? power * profile.rounding() : -power * profile.division();
      anyAbove = anyAbove || power > 0;
      divides_ = divides_ || power < 0;
      anyScale = anyScale || (edge.axes.empty() && edge->kind != Node::Kind::size);
      anyProducts = anyProducts || (power == 1 && edge->kind == Node::Kind::contraction);
    }
    apart_ = profile.quantiser == Quantiser::q8_1 && isQuantised(node, setting);
    splitsScale_ = anyScale && anyProducts;
    roundings_ += ((splitsScale_ ? 3 : 0) - anyAbove) * profile.rounding();
    typicalRounding_ = std::sqrt(roundings_ * profile.rounding());
    roundings_ = growthOf(roundings_);
    if (factors_.size() > 2 && !setting.special) largestPartial_ = largestF32;
  }

  Cell operator()(auto argument) const {
    const Factors<double> factors = multiplied<double>(count(), argument);
    const auto& [cell, size, below, spread, smallest, inherited] = factors;
    if (!(size + std::abs(below) < infinity)) [[unlikely]]
      return ofInfinite(cell.value, inherited, argument);
    if (cell.magnitude > largestPartial_ * smallest && smallest > 0) [[unlikely]]
      return Cell::anything(cell.value);
    if (inherited == 0 && double(float(cell.value)) == cell.value &&
        isExact(cell.magnitude, smallest, argument))
      return cell;
    Cell made = rounded(factors);
    if (const double resummed =
            cell.terms > 1 ? resummedTerms(cell.terms, argument) * accumulation_ : 0;
        resummed > 0) {
      // A sum of whole numbers was exact, and is no longer so once a factor is multiplied in.
      made.bound += growthOf(resummed) * (cell.magnitude + cell.bound);
      made.typical += resummed / std::sqrt(cell.terms) * cell.magnitude;
    }
    if (smallest < leastKept && factors_.size() > 2 && smallest > 0) {
      made.bound += leastKept * (size / smallest);
      made.typical += leastKept * (size / smallest) / workingSigmas;
    }
    if (made.isVague()) made.setFloor(leastOf(argument) * (1 - roundings_));
    settle(made, inherited, largest_);
    return made;
  }

  std::size_t count() const { return factors_.size(); }

  CellLanes usual(auto count, auto argument) const {
    const Factors<Lanes> factors = multiplied<Lanes>(count, argument);
    const auto& [cell, size, below, spread, smallest, inherited] = factors;
    using Floats = float __attribute__((vector_size(sizeof(Lanes) / 2)));
    const Lanes stored =
        __builtin_convertvector(__builtin_convertvector(cell.value, Floats), Lanes);
    LaneMask holds = (size + real::abs(below) < infinity) & (smallest >= leastKept) &
                     (cell.magnitude <= largestPartial_ * smallest) &
                     ((inherited != 0) | (stored != cell.value));
    if (inAnyLane(cell.terms > 1)) {
      for (const Factor& turn : factors_) {
        const CellLanes factor = argument(turn.argument);
        holds &= (factor.bound != 0) | (factor.terms <= 1);  // None is an exact sum.
      }
    }
    return provided(holds, rounded(factors));
  }

 private:
  /// A smaller partial product may be flushed.
  static constexpr double leastKept = 0x1p-125;

  /// A power is that many factors.
  struct Factor {
    std::size_t argument;
    bool divides, isAlone, accumulates;
  };

  template <class Real>
  [[gnu::always_inline]] Factors<Real> multiplied(auto count, auto argument) const {
    const Real one = real::all<Real>(1);
    Real above = real::all<Real>(node_.number), below = one, terms = one;
    Real size = real::abs(above), error{}, magnitude = size, typical{}, spread = size;
    Real smallest = real::min(size, one), inherited{};
#pragma GCC unroll 2
    for (const Factor& turn : std::span(factors_.data(), std::size_t(count))) {
      CellOf<Real> factor = argument(turn.argument);
      inherited += factor.bound;
      if (turn.divides) {
        below *= factor.value;
        factor = reciprocalOf(factor);
      } else {
        above *= factor.value;
      }
      const Real own = real::abs(factor.value);
      if (turn.isAlone) terms = real::max(terms, Real(factor.terms));
      const Real exposed = apart_ ? factor.magnitude : own, before = apart_ ? magnitude : size;
      error = error * (exposed + factor.bound) + before * factor.bound;
      magnitude = real::max(magnitude * own, size * factor.magnitude);
      if (withTypical_) {
        typical = typical * (exposed + 16 * factor.typical) + before * factor.typical;
        spread = real::max(spread * own, size * (turn.accumulates ? own : factor.magnitude));
      }
      smallest *= real::min(own, one);
      size *= own;
    }
    return {CellOf<Real>::ofTerms(divides_ ? above / below : above, error, magnitude, typical,
                                  magnitude + error > 0 ? terms : Real()),
            size,
            below,
            spread,
            smallest,
            inherited};
  }

  template <class Real>
  CellOf<Real> rounded(const Factors<Real>& factors) const {
    CellOf<Real> made = factors.cell;
    made.bound += roundings_ * (made.magnitude + made.bound);
    made.typical += typicalRounding_ * factors.spread;
    return made;
  }

  double resummedTerms(float terms, auto argument) const {
    for (std::size_t a = 0; a < node_.powers.size(); ++a) {
      const Node& factor = *node_.arguments[a].node;
      if (node_.powers[a] == 1 && argument(a).bound == 0 && argument(a).terms == terms &&
          (!factor.accumulates || int(node_.arguments[a].axes.size()) == node_.rank))
        return factor.accumulates ? std::max(terms, 4.0F) : terms - 1;
    }
    return 0;
  }

  bool isExact(double magnitude, double smallest, auto argument) const {
    if (magnitude == 0) return true;
    double significands = 1;
    for (std::size_t a = 0; a < node_.powers.size(); ++a) {
      const Cell& factor = argument(a);
      // Only whole numbers add exactly, so M bounds the significand of any part of a sum.
      const double odd = factor.terms > 1 ? factor.magnitude : oddPartOf(factor.value);
      if (node_.powers[a] < 0 && odd != 1) return false;
      if (splitsScale_ && node_.arguments[a].axes.empty() && !isPowerOfFour(factor.value))
        return false;
      for (int left = node_.powers[a]; left > 0; --left) significands *= odd;
    }
    // A shading language promises no exact quotient.
    const bool inexactQuotient =
        divides_ && setting_.profile.division() > 2 * setting_.profile.rounding();
    const double most =
        node_.accumulates ? 1 / formatOf(setting_.profile.accumulator).unitRoundoff() : 0x1p24;
    return significands <= most && (smallest >= 0x1p-126 || smallest == 0) && !inexactQuotient;
  }

  /// Negative if nothing is known.
  double leastOf(auto argument) const {
    double least = node_.number;
    for (std::size_t a = 0; a < node_.powers.size() && least >= 0; ++a) {
      const Cell& factor = argument(a);
      const int power = node_.powers[a];
      const double own =
          power % 2 == 0 ? std::max(std::abs(factor.value) - factor.bound, 0.0) : factor.least();
      if (!(own >= 0)) return -1;
      for (int left = std::abs(power); left > 0; --left)
        least *= power > 0 ? own : 1 / (std::abs(factor.value) + factor.bound);
    }
    return least;
  }

  /// With an infinite factor or divisor. A factor that is 0 only as a limit, such as sigmoid(−∞),
  /// falls faster than any power rises.
  Cell ofInfinite(double value, double inherited, auto argument) const {
    double sign = node_.number;
    bool vanishes = false, anyNan = false, inDoubt = !(inherited < infinity);
    for (std::size_t a = 0; a < node_.powers.size(); ++a) {
      const Cell& factor = argument(a);
      if (node_.powers[a] % 2 != 0) sign *= std::copysign(1.0, factor.value);
      vanishes = vanishes || (factor.value == 0 && factor.bound > 0 && node_.powers[a] > 0);
      inDoubt = inDoubt ||
                (factor.bound > 0 && factor.bound >= std::abs(factor.value) && !(factor.floor > 0));
      inDoubt = inDoubt || (factor.value == 0 && node_.powers[a] < 0 && !setting_.special);
      anyNan = anyNan || std::isnan(factor.value);
    }
    if (vanishes && !anyNan && setting_.special) return Cell::within(sign * 0, negligible, 0);
    return inDoubt || std::isnan(value) ? Cell::anything(value) : Cell::exact(value);
  }

  const Node& node_;
  const Setting& setting_;
  /// With q8_1 the codes meet the quantised activations, and the zero point may meet the true ones.
  bool apart_ = false;
  double largest_, roundings_ = 0, typicalRounding_, largestPartial_ = infinity;
  double accumulation_ = setting_.profile.accumulation();
  std::vector<Factor> factors_;
  bool withTypical_ = setting_.withTypical, divides_ = false, splitsScale_;
};

void evaluateProduct(const Node& node, const Box& box, Evaluator& evaluator, const Cells& out) {
  combineInLanes(box, out, evaluator.argumentsOf(node, box), Product(node, evaluator.setting),
                 evaluator.setting.largestOf(node));
}

}  // namespace

const Rule productRule{.evaluate = evaluateProduct,
                       .derivation = [](const Node&) { return productDerivation; }};

}  // namespace ulpine
