// A case's way to the oracle.
#include <algorithm>

#include "conformance/cases/by_hand.h"
#include "reference/threads/threads.h"

namespace ulpine {
namespace {

Expectation fromGraph(const Case& testCase, const Profile& profile) {
  Expectation expectation = testCase.expectBy(*testCase.op->graph, profile);
  for (std::size_t output = 0; output < expectation.size() && testCase.inputs != Inputs::special;
       ++output) {
    // An index that leaves its tensor gives NaN, and the formula as it is written can say where.
    const std::vector<Estimate>& elements = expectation[output].elements;
    const auto isNan = [](const Estimate& estimate) { return std::isnan(estimate.value); };
    const auto first = std::ranges::find_if(elements, isNan);
    if (first == elements.end()) continue;
    traceElements(testCase.reading(), output, first - elements.begin(), 1);
    traceElements(testCase.reading(), output,
                  elements.rend() - std::find_if(elements.rbegin(), elements.rend(), isNan) - 1, 1);
  }
  return expectation;
}

/// NaN, infinities and the sign of zero are IEEE 754's conventions, which real arithmetic has
/// nothing to say about.
bool isConvention(double binary64, double mpfr) {
  return !std::isfinite(binary64) || !std::isfinite(mpfr) || (binary64 == 0 && mpfr == 0);
}

void revalue(Expected& expected, const reference::exact::Values& values) {
  // Pieces are few, since each starts by working out what its first row shares.
  const std::size_t count = expected.elements.size();
  reference::parallelFor(
      count, count / (4 * reference::threadCount()) + 1, [&](std::size_t begin, std::size_t end) {
        const reference::exact::Values own = values;
        for (Estimate& estimate : std::span(expected.elements).subspan(begin, end - begin)) {
          if (!estimate.judged()) continue;
          const auto value = double(own(&estimate - expected.elements.data()));
          if (!isConvention(estimate.value, value)) estimate.value = value;
        }
      });
}

}  // namespace

Expectation Case::expectBy(const Graph& graph, const Profile& profile) const {
  Setting setting{.sizes = call.sizes,
                  .scalars = call.scalars,
                  .storage = call.type,
                  .profile = profile,
                  .withTypical = inputs == Inputs::independent && hasTypicalErrors(graph),
                  .special = inputs == Inputs::special};
  std::vector<Shape> shapes;
  for (std::size_t i = 0; i < op->operands.size(); ++i) {
    const Tensor& tensor = operands[i];
    const bool widens = op->operands[i].isRead() && isFloating(tensor.type());
    setting.operands.push_back(
        (widens ? tensor.as(Type::f32) : tensor)
            .reshaped(shapes.emplace_back(op->operands[i].shapeAt(call.sizes))));
    setting.types.push_back(tensor.type());
  }
  return expectationOf(graph, setting, shapes);
}

Expectation Case::expect(const Profile& profile, Oracle oracle) const {
  const ByHand* byHand = op->particulars.byHand;
  std::optional<Expectation> given = byHand ? byHand->expect(*this, profile) : std::nullopt;
  Expectation expectation = given ? *std::move(given) : fromGraph(*this, profile);
  if (oracle == Oracle::binary64) return expectation;
  const ExactOutputs outputs = exactOutputs(profile);
  for (std::size_t i = 0; i < expectation.size(); ++i) {
    expectation[i].allowed = outputs.at(i).allowed;
    if (outputs[i].values) revalue(expectation[i], outputs[i].values);
  }
  return expectation;
}

ExactOutputs Case::exactOutputs(const Profile& profile) const {
  const ByHand* byHand = op->particulars.byHand;
  if (auto given = byHand ? byHand->exact(*this, profile) : std::nullopt) return *std::move(given);
  ExactOutputs outputs;
  while (outputs.size() < op->formula->results.size())
    outputs.push_back({exactValuesOf(reading(), outputs.size())});
  return outputs;
}

}  // namespace ulpine
