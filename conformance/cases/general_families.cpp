#include <algorithm>

#include "conformance/cases/families.h"

namespace ulpine {
namespace {

double anyMagnitude(Draft& draft) {
  return draft.random.logUniform(draft.domain.smallest, draft.domain.largest);
}

void fillScaled(Draft& draft) {
  for (const auto input : draft.inputs()) {
    const double scale = anyMagnitude(draft);
    for (double& x : input) x = scale * draft.random.bell();
  }
}

void fillOneSign(Draft& draft) {
  for (const auto input : draft.inputs()) {
    const double scale = draft.random.oneOf({1, 1, -1, 16, 256});
    for (double& x : input) x = scale * draft.random.uniform(0.5, 2);
  }
}

void fillConstant(Draft& draft) {
  for (const auto input : draft.inputs()) {
    const double any = draft.random.bell();
    std::ranges::fill(input, draft.random.oneOf({1, -1, 0.1, any, 100 * any}));
  }
}

void fillRamp(Draft& draft) {
  for (const auto input : draft.inputs()) {
    const double from = 8 * draft.random.bell(), to = 8 * draft.random.bell();
    for (std::size_t i = 0; i < input.size(); ++i) {
      input[i] = from + (to - from) * double(i) / double(input.size());
    }
  }
}

void fillMostlyZeros(Draft& draft) {
  for (const auto input : draft.inputs()) {
    const auto rarity = std::uint64_t(draft.random.oneOf({1, 2, 16}));
    for (double& x : input) x = draft.random.oneIn(rarity) ? draft.random.bell() : 0;
  }
}

void fillOneOperandZero(Draft& draft) {
  fillBell(draft);
  const auto inputs = draft.inputs();
  std::ranges::fill(inputs[draft.random.below(inputs.size())], 0);
}

void fillEdges(Draft& draft) {
  const auto [smallest, largest] = draft.domain;
  draft.fill([&, smallest = smallest, largest = largest] {
    const double magnitude = draft.random.oneOf({0, smallest, 1, largest});
    return magnitude == 0 ? 0 : draft.random.sign() * magnitude;
  });
}

/// Each row of the left multiplicand has a few terms, so H is a few roundings at any length.
void fillSparseProbe(Draft& draft, int terms) {
  const bool oneSign = draft.random.oneIn(2);
  const auto full = [&] {
    const double magnitude = draft.random.uniform(1, 2);
    return oneSign ? magnitude : draft.random.sign() * magnitude;
  };
  draft.fill(full);
  for (const auto row : draft.rows()) {
    std::ranges::fill(row, 0);
    for (int i = 0; i < terms; ++i) row[draft.random.tellingIndex(row.size())] = full();
  }
}

}  // namespace

void fillBell(Draft& draft) {
  draft.fill([&] { return draft.random.bell(); });
}

void fillWide(Draft& draft) {
  draft.fill([&] {
    const double magnitude = anyMagnitude(draft);
    return draft.random.sign() * magnitude;
  });
}

void fillSmallIntegers(Draft& draft) {
  draft.fill([&] { return draft.random.oneOf({-3, -2, -1, 1, 2, 3}); });
}

Families generalFamilies() {
  return {{"unit scale", fillBell, Inputs::independent},
          {"one scale each", fillScaled},
          {"every scale", fillWide},
          {"one sign", fillOneSign},
          {"constant", fillConstant},
          {"ramp", fillRamp},
          {"mostly zeros", fillMostlyZeros},
          {"one operand zero", fillOneOperandZero},
          {"edges of the domain", fillEdges}};
}

Families productFamilies() {
  return Families{{"small integers", fillSmallIntegers},
                  {"one term a row", [](Draft& draft) { fillSparseProbe(draft, 1); }},
                  {"two terms a row", [](Draft& draft) { fillSparseProbe(draft, 2); }},
                  {"four terms a row", [](Draft& draft) { fillSparseProbe(draft, 4); }}} +
         generalFamilies();
}

}  // namespace ulpine
