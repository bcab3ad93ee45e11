// Tests a kernel the usual way, for comparison with the judge: random inputs of unit scale at a few
// shapes, zeroed outputs, and a fixed tolerance around the binary64 result. Prints, as JSON,
// whether each rule rejects it.
#include <fmt/core.h>
#include <algorithm>

#include "conformance/cases/shapes.h"
#include "conformance/judge/check/targets.h"
#include "conformance/ops/catalogue.h"

namespace ulpine {
namespace {

struct Rejections {
  bool allclose = false, assertClose = false, nmse = false;

  void all() { allclose = assertClose = nmse = true; }
};

/// ggml's test-backend-ops allows 1e-7 by default, and 5e-4 for a matrix product.
double nmseLimit(const std::string& op) {
  const bool product = op == "linear" || op == "attention" || op == "masked_scores" ||
                       op.find("matmul") != std::string::npos;
  return product ? 5e-4 : 1e-7;
}

void compare(const std::string& op, const Expected& expected, const Tensor& got, Rejections& out) {
  if (expected.elements.empty()) {
    const auto first =
        got.type() == Type::u64 ? got.view<std::uint64_t>()[0] : std::uint64_t(got[0]);
    if (first != expected.allowed.front()) out.all();
    return;
  }
  for (std::size_t i = 0; i < got.size() && !isFloating(got.type()); ++i) {
    if (got[i] != expected.elements[i].value) out.all();
  }
  if (!isFloating(got.type())) return;
  const double relative = got.type() == Type::f32   ? 1.3e-6
                          : got.type() == Type::f16 ? 1e-3
                                                    : 1.6e-2;
  double errors = 0, squares = 0;
  for (std::size_t i = 0; i < got.size(); ++i) {
    const double y = formatOf(got.type()).round(expected.elements[i].value);
    if (!expected.elements[i].judged() || (std::isinf(y) && got[i] == y)) continue;
    const double error = std::abs(got[i] - y);
    out.allclose |= !(error <= 1e-8 + 1e-5 * std::abs(y));
    out.assertClose |= !(error <= 1e-5 + relative * std::abs(y));
    errors += error * error;
    squares += y * y;
  }
  out.nmse |= !(errors <= nmseLimit(op) * squares);
}

void test(Harness& harness, const Op& op, Type type, Rejections& out) {
  const std::size_t family =
      std::ranges::find(op.families, Inputs::independent, &Family::inputs) - op.families.begin();
  for (const Sizes& sizes : fixedShapesOf(op)) {
    if (op.work(sizes) > 0x1p20) continue;
    Case testCase =
        makeCase(op, type, Domain(type, {}), {sizes, family % op.families.size(), 1, 1});
    for (std::size_t i = 0; i < op.scalars.size(); ++i)
      testCase.call.scalars[i] = float(op.scalars[i].usual);
    const Outcome outcome = harness.run(testCase, {.poison = smallPoison, .keepOutputs = true});
    if (outcome.kind == Outcome::Kind::crashed || outcome.kind == Outcome::Kind::hung) out.all();
    const Expectation expectation = testCase.expect({});
    auto expected = expectation.begin();
    for (std::size_t i = 0; i < outcome.after.size(); ++i) {
      if (op.operands[i].isWritten()) compare(op.name, *expected++, outcome.after[i], out);
    }
  }
}

}  // namespace
}  // namespace ulpine

int main(int argc, char** argv) {
  using namespace ulpine;
  if (argc != 3) {
    fmt::print(stderr, "usage: zoo_tolerances ULPINE KERNEL\n");
    return 2;
  }
  const auto dut = openTarget({argv[2], ""}, {.program = argv[1]});
  Rejections rejections;
  for (const Op* op : catalogue()) {
    for (const Type type : storageTypes) {
      if (dut->harness.device().supports({op->name, type}).supported)
        test(dut->harness, *op, type, rejections);
    }
  }
  fmt::print(R"({{"allclose": {}, "assert_close": {}, "NMSE": {}}})"
             "\n",
             rejections.allclose, rejections.assertClose, rejections.nmse);
}
