#include "conformance/ops/forms.h"

#include "conformance/cases/families.h"
#include "conformance/oracle/sums.h"
#include "reference/threads/threads.h"

namespace ulpine {
namespace {

/// Generated cases run side by side already, so only a model's tensors repay more threads.
constexpr std::size_t elementsPerThread = 1 << 18;

}  // namespace

Op elementwise(Op op) {
  if (op.operands.empty()) op.operands = {input("x", {"n"}), output("y", {"n"})};
  op.sizes = {{"n"}};
  op.families = elementwiseFamilies() + op.families;
  // The last needs more than 65,535 workgroups of 256.
  op.landmarks = {{8191}, {128 * 3072 + 1}, {65536 * 256 + 1}};
  return op;
}

Op rowwise(Op op) {
  op.sizes = {{"rows"}, {"cols"}};
  op.landmarks = {{64, 17},   {67, 129},  {128, 64},  {64, 768},
                  {65, 1031}, {64, 4099}, {3, 50257}, {4099, 4099}};
  return op;
}

Op product(Op op) {
  op.sizes = {{"m"}, {"k"}, {"n"}};
  op.bound = sumBound;
  op.derivation = sumDerivation;
  op.families = productFamilies();
  op.landmarks = {{32, 8, 32},     {64, 64, 64},    {33, 257, 35},    {1, 129, 1031},
                  {131, 515, 133}, {33, 4099, 33},  {259, 17, 1027},  {1, 768, 2304},
                  {5, 3072, 768},  {128, 768, 768}, {128, 768, 3072}, {2, 768, 50257}};
  op.arithmetic = [](const Sizes& s) { return double(s[0]) * double(s[1]) * double(s[2]); };
  return op;
}

Expectation eachElement(std::size_t count, const std::function<Estimate(std::size_t)>& estimate) {
  std::vector<Estimate> out(count);
  reference::parallelFor(count, elementsPerThread, [&](std::size_t begin, std::size_t end) {
    for (std::size_t i = begin; i < end; ++i) out[i] = estimate(i);
  });
  return only(std::move(out));
}

std::function<Expectation(const Case&, const Profile&)> functionOfX(
    Estimate (*estimate)(double x, const Profile&)) {
  return [estimate](const Case& subject, const Profile& profile) {
    const auto x = subject.values("x");
    return eachElement(x.size(), [&](std::size_t i) { return estimate(x[i], profile); });
  };
}

Expectation eachRow(const Case& subject,
                    const std::function<void(std::size_t, std::span<const double>,
                                             std::span<Estimate>)>& estimate) {
  const auto x = subject.values("x");
  const std::size_t cols = subject.size("cols");
  std::vector<Estimate> out(x.size());
  const auto estimateRows = [&](std::size_t begin, std::size_t end) {
    for (std::size_t row = begin; row < end; ++row) {
      estimate(row, std::span(x).subspan(row * cols, cols),
               std::span(out).subspan(row * cols, cols));
    }
  };
  reference::parallelFor(x.size() / cols, elementsPerThread / cols + 1, estimateRows);
  return only(std::move(out), cols);
}

Estimate roundedOnce(double value, const Profile& profile) {
  return {value, profile.rounding() * std::abs(value) + underflow(value)};
}

}  // namespace ulpine
