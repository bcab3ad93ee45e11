#include "conformance/cases/families/families.h"
#include "reference/math/functions.h"

namespace ulpine {
namespace {

/// first·base^(−2j/dim), as models have them.
void setGeometric(std::span<double> freqs, double first, double base) {
  const double step = -reference::math::log(base) / double(freqs.size());
  for (std::size_t j = 0; j < freqs.size(); ++j)
    freqs[j] = first * reference::exp(step * double(j));
}

std::span<double> frequenciesOf(Draft& draft) { return draft[draft.anyAim(Hazard::angle).operand]; }

/// The same frequencies at every call, so that a table kept from another offset is used again.
void fillUsual(Draft& draft) {
  fillBell(draft);
  setGeometric(frequenciesOf(draft), 1, 10000);
}

/// Frequencies of so few bits that an f32 angle is exact, which leaves the sine's own error.
void fillExactAngles(Draft& draft) {
  fillBell(draft);
  for (double& freq : frequenciesOf(draft)) {
    const double sixteenths = double(1 + draft.random.below(16)) / 16;
    freq = draft.random.oneOf({1, sixteenths, draft.random.powerOfTwo(-20, 0)});
  }
}

void drawFrequencies(Draft& draft) {
  Random& random = draft.random;
  const auto freqs = frequenciesOf(draft);
  if (random.oneIn(3)) {
    const double first = random.oneOf({1, 1, 0.125, random.uniform(0.01, 1)});
    return setGeometric(freqs, first, random.oneOf({100, 1e4, 5e5, 1e6}));
  }
  const double lowest = random.oneOf({0.25, 0x1p-20, 0x1p-40});
  for (double& freq : freqs) freq = random.logUniform(lowest, 1);
}

}  // namespace

Families angleFamilies() {
  return {{"the usual frequencies", fillUsual}, {"exact angles", fillExactAngles, Inputs::any, 2}};
}

Family withFrequencies(Family family) {
  family.fill = [fill = family.fill](Draft& draft) {
    fill(draft);
    drawFrequencies(draft);
  };
  return family;
}

}  // namespace ulpine
