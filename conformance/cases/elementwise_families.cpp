#include <algorithm>

#include "conformance/cases/families.h"

namespace ulpine {
namespace {

/// The first operand from `next`, and the others of unit scale. An accumulated operand is often
/// zero, so that its own rounding hides nothing.
Family curve(std::string name, double (*next)(Draft&), Inputs inputs = Inputs::any) {
  const auto fill = [next](Draft& draft) {
    fillBell(draft);
    for (const Operand& operand : draft.op().operands) {
      if (operand.role == Operand::Role::updated && draft.random.oneIn(2)) {
        std::ranges::fill(draft[operand.name], 0);
      }
    }
    for (double& x : draft.main()) x = next(draft);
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

}  // namespace

Families elementwiseFamilies() {
  constexpr auto special = Inputs::special;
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
         generalFamilies();
}

}  // namespace ulpine
