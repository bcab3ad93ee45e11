#include <algorithm>

#include "conformance/cases/families/families.h"

namespace ulpine {
namespace {

/// Every input of unit scale, but for one that is added to, which is often zero, so that its own
/// rounding hides nothing.
void fillBackground(Draft& draft) {
  fillBell(draft);
  for (std::size_t i = 0; i < draft.op().operands.size(); ++i) {
    if (draft.op().operands[i].role == Operand::Role::updated && draft.random.oneIn(2))
      std::ranges::fill(draft[i], 0);
  }
}

/// One operand that goes into a function, from `next`.
Family curve(std::string name, double (*next)(Draft&), Inputs inputs = Inputs::any) {
  const auto fill = [next](Draft& draft) {
    fillBackground(draft);
    for (double& x : draft[draft.anyAim(Hazard::curve).operand]) x = next(draft);
  };
  return {std::move(name), fill, inputs};
}

/// `centre` itself, a few ULP from it, or within a few percent, with either sign.
double near(Draft& draft, double centre) {
  Random& random = draft.random;
  const double ulps = (double(random.below(9)) - 4) * formatOf(draft.type()).ulp(centre);
  const double share = centre * random.uniform(-0.03, 0.03);
  const double magnitude = centre + random.oneOf({0, ulps, share});
  return centre == 0 ? 0 : random.sign() * magnitude;
}

/// Where eˣ, e²ˣ or the exponential inside GELU leaves the range of f32 or f16, or stops
/// changing 1.
double nearThreshold(Draft& draft) {
  const double exponent =
      draft.random.oneOf({88.7228, 88.3763, 88.0297, 87.3365, 103.972, 69.3147, 16.6355, 11.0899});
  return near(draft, draft.random.oneOf({exponent, exponent, exponent / 2, 10.06, 13.24, 0}));
}

/// Where implementations change polynomial or reduce the argument.
double nearBreakpoint(Draft& draft) {
  const double halfLog = 0.34657359027997264 * double(draft.random.below(256));
  const double sixteenth = double(draft.random.below(16 * 24)) / 16;
  const double power = draft.random.powerOfTwo(-30, 19);
  return near(draft, draft.random.oneOf({halfLog, sixteenth, power}));
}

double logSpaced(Draft& draft) {
  const double magnitude = draft.random.logUniform(draft.domain.smallest, draft.domain.largest);
  return draft.random.sign() * magnitude;
}

double subnormal(Draft& draft) {
  const Format format = formatOf(draft.type());
  const double magnitude = draft.random.logUniform(format.ulp(0), format.smallestNormal());
  return draft.random.sign() * magnitude;
}

/// Beside an ordinary term a subnormal one changes nothing, so at some elements all are subnormal.
void fillSubnormals(Draft& draft) {
  curve("", subnormal).fill(draft);
  for (const std::span<double> operand : draft.inputs()) {
    for (std::size_t i = 1; i < operand.size(); i += 4) operand[i] = subnormal(draft);
  }
}

double huge(Draft& draft) {
  const double largest = formatOf(draft.type()).largest();
  const double magnitude = draft.random.logUniform(largest / 16, largest);
  return draft.random.sign() * magnitude;
}

/// A large factor magnifies whatever is left of a function that has all but vanished.
void fillWideOthers(Draft& draft) {
  fillWide(draft);
  for (double& x : draft[draft.anyAim(Hazard::curve).operand]) x = draft.random.uniform(-110, 30);
}

/// The curve in units of a scalar inside it: up to the bend, to saturation, and past overflow.
void fillInUnits(Draft& draft) {
  fillBackground(draft);
  const std::vector<std::size_t>& scalars = draft.op().aims.curveScalars;
  const double scalar = draft.scalar(scalars[draft.random.below(scalars.size())]);
  const double unit = draft.random.oneIn(3) && scalar != 0 ? 1 / scalar : scalar,
               reach = draft.random.oneOf({0, 1, 4, 12, 110});
  for (double& x : draft[draft.anyAim(Hazard::curve).operand])
    x = unit * (reach == 0 ? draft.random.oneOf({-2, -1, -0.5, 0, 0.5, 1, 2})
                           : draft.random.uniform(-reach, reach));
}

void fillBesideThresholds(Draft& draft) {
  fillBackground(draft);
  std::vector<double> thresholds = draft.op().aims.thresholds;
  for (const std::size_t scalar : draft.op().aims.thresholdScalars)
    thresholds.push_back(draft.scalar(scalar));
  for (double& x : draft[draft.anyAim(Hazard::threshold).operand]) {
    const double threshold = std::abs(thresholds[draft.random.below(thresholds.size())]);
    x = threshold == 0 && draft.random.oneIn(2) ? logSpaced(draft) : near(draft, threshold);
  }
}

/// A factor that invites a shortcut (0, ±1, nearly 1, a power of two, a whole number), or one of
/// any magnitude in the domain.
double tellingFactor(Draft& draft) {
  Random& random = draft.random;
  const double step = 0x1p-23 * double(1 + random.below(8));
  const double nearlyOne = 1 + random.sign() * step;
  const double magnitude =
      random.oneOf({0, 1, nearlyOne, random.powerOfTwo(-14, 14), double(random.below(300)),
                    random.logUniform(draft.domain.smallest, draft.domain.largest)});
  return magnitude == 0 ? 0 : random.sign() * magnitude;
}

bool isLoneNumber(const Operand& operand) {
  return !operand.isWritten() && operand.isFloating() && operand.extents.size() == 1 &&
         operand.extents[0].text == "1";
}

bool spansZero(const Scalar& scalar) { return scalar.low <= 0 && scalar.high >= 1; }

/// What is added to is as large as the products, so that neither hides the other.
void fillTellingFactors(Draft& draft) {
  fillBell(draft);
  const Op& op = draft.op();
  double factor = 1;
  for (std::size_t i = 0; i < op.scalars.size(); ++i) {
    if (spansZero(op.scalars[i])) draft.setScalar(i, tellingFactor(draft));
  }
  for (std::size_t i = 0; i < op.operands.size(); ++i) {
    if (isLoneNumber(op.operands[i])) factor = draft[i][0] = tellingFactor(draft);
    if (op.operands[i].role == Operand::Role::updated && factor != 0) rescale(draft[i], factor);
  }
}

}  // namespace

Families thresholdFamilies() {
  return {{"beside thresholds", fillBesideThresholds, Inputs::any, 2}};
}

Families factorFamilies(const Op& op) {
  if (std::ranges::none_of(op.operands, isLoneNumber) &&
      std::ranges::none_of(op.scalars, spansZero))
    return {};
  return {{"telling factors", fillTellingFactors, Inputs::any, 4}};
}

Families curveFamilies(const Op& op) {
  constexpr auto special = Inputs::special;
  Families more;
  if (!op.aims.curveScalars.empty())
    more.push_back({"in units of a scalar", fillInUnits, Inputs::any, 3});
  if (std::ranges::count_if(op.operands, &Operand::isRead) > 1)
    more.push_back({"others of every scale", fillWideOthers});
  return Families{
             curve("dense on ±10", [](Draft& d) { return d.random.uniform(-10, 10); }),
             curve("dense on ±1", [](Draft& d) { return d.random.uniform(-1, 1); }),
             curve("dense on ±110", [](Draft& d) { return d.random.uniform(-110, 110); }),
             curve("log-spaced", logSpaced),
             curve("near overflow and saturation", nearThreshold),
             curve("near breakpoints", nearBreakpoint),
             curve(
                 "NaN", [](Draft&) { return std::numeric_limits<double>::quiet_NaN(); }, special),
             curve(
                 "infinities", [](Draft& d) { return d.random.sign() * infinity; }, special),
             {"subnormals", fillSubnormals, special},
             curve(
                 "signed zeros", [](Draft& d) { return d.random.sign() * 0.0; }, special),
             curve("the largest magnitudes", huge, special)} +
         more;
}

}  // namespace ulpine
