#include "conformance/cases/rotary.h"

#include "conformance/cases/families.h"
#include "conformance/cases/variation.h"
#include "conformance/oracle/rotation.h"
#include "reference/math/functions.h"

namespace ulpine {
namespace {

/// first·base^(−2j/dim), as models have them.
void setGeometric(std::span<double> freqs, double first, double base) {
  const double step = -reference::math::log(base) / double(freqs.size());
  for (std::size_t j = 0; j < freqs.size(); ++j)
    freqs[j] = first * reference::exp(step * double(j));
}

/// The same frequencies at every call, so that a table kept from another offset is used again.
void fillUsual(Draft& draft) {
  fillBell(draft);
  setGeometric(draft["freqs"], 1, 10000);
}

/// Frequencies of so few bits that an f32 angle is exact, which leaves the sine's own error.
void fillExactAngles(Draft& draft) {
  fillBell(draft);
  for (double& freq : draft["freqs"]) {
    const double sixteenths = double(1 + draft.random.below(16)) / 16;
    freq = draft.random.oneOf({1, sixteenths, draft.random.powerOfTwo(-20, 0)});
  }
}

/// Gives frequencies to a family that set none: a model's, or any, in no order.
void drawFrequencies(Draft& draft) {
  Random& random = draft.random;
  const auto freqs = draft["freqs"];
  if (freqs.front() != 0) return;
  if (random.oneIn(3)) {
    const double first = random.oneOf({1, 1, 0.125, random.uniform(0.01, 1)});
    return setGeometric(freqs, first, random.oneOf({100, 1e4, 5e5, 1e6}));
  }
  const double lowest = random.oneOf({0.25, 0x1p-20, 0x1p-40});
  for (double& freq : freqs) freq = random.logUniform(lowest, 1);
}

}  // namespace

Op rotary(Op op) {
  if (op.operands.empty()) {
    op.operands = {input("x", rotaryExtents()), frequencies(), output("y", rotaryExtents())};
  }
  op.sizes = {{"batch", 257}, {"t", 8193}, {"heads", 257}, {"dim", 2050, 2}, {"offset", 131072, 0}};
  op.domain = "dim is even, freqs lie in (0, 1], and offset is at most 131,072.";
  op.bound = rotationBound;
  op.derivation = rotationDerivation;
  op.families = Families{{"the usual frequencies", fillUsual},
                         {"exact angles", fillExactAngles, Inputs::any, 2}} +
                generalFamilies();
  // There is no σ, so no family need follow the first to the large shapes.
  for (Family& family : op.families) family.inputs = Inputs::any;
  op.complete = drawFrequencies;
  op.confine = [](Case& c) { clampEach(c["freqs"], Domain(Type::f32, {}).smallest, 1); };
  // The first few differ in one size each, as a decoder's calls do.
  op.landmarks = {{1, 8, 32, 128, 0},   {1, 8, 32, 128, 8},    {1, 9, 32, 128, 8},
                  {1, 9, 32, 64, 8},    {3, 5, 7, 6, 131071},  {2, 33, 3, 64, 131072},
                  {2, 17, 4, 96, 2040}, {1, 1, 32, 128, 4095}, {2, 3, 2, 16386, 5},
                  {2, 2, 4099, 4, 77},  {65537, 1, 1, 2, 7},   {1, 65537, 1, 2, 100000},
                  {2, 515, 4, 64, 0},   {2, 2048, 32, 128, 0}};
  op.reconcile = [](Sizes& s) { s[3] += s[3] % 2; };
  return op;
}

}  // namespace ulpine
