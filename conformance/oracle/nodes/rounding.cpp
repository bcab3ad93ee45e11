// Nodes that change a bound, and no value.
#include "conformance/oracle/nodes/rule.h"

namespace ulpine {
namespace {

Format formatOfRounding(const Node& node, const Setting& setting) {
  if (node.op == Operator::toStored)
    return formatOf(node.id < 0 ? setting.storage : setting.types[node.id]);
  return formatOf(node.op == Operator::toTf32  ? Precision::tf32
                  : node.op == Operator::toF16 ? Precision::f16
                                               : Precision::bf16);
}

void evaluateRounding(const Node& node, const Box& box, Evaluator& evaluator, const Cells& out) {
  const Format format = formatOfRounding(node, evaluator.setting);
  const bool narrows = format.precision < 24,
             truncates = evaluator.setting.profile.directed || node.op == Operator::toTf32;
  const double largest = format.largest();
  forEachCell(
      box,
      [&](Cell& y, const Cell& x) {
        y = x;
        if (!narrows || !std::isfinite(x.value) ||
            (x.bound == 0 && format.round(x.value) == x.value))
          return;
        const double size = std::abs(x.value), share = truncates ? 1 : 0.5;
        y.bound += share * format.ulp(size + x.bound);
        y.typical += share * format.ulp(size + 16 * x.typical) / 2;
        y.floor = x.floor >= 0 ? float(std::max(x.floor - format.ulp(x.floor), 0.0)) : noFloor;
        if (size + x.bound > largest) y.bound = infinity;
        if (size + 32 * x.typical > largest) y.typical = infinity;
      },
      out, evaluator.cellsOf(node.arguments[0], box));
}

void evaluateShift(const Node& node, const Box& box, Evaluator& evaluator, const Cells& out) {
  forEachCell(
      box,
      [](Cell& y, const Cell& x) {
        y = std::isnan(x.value) ? x : Cell::exact(x.value);
        // The kernel's own maximum may be another whole number, or none.
        if (x.bound > 0) y.magnitude += x.bound < infinity ? x.bound : 0;
      },
      out, evaluator.cellsOf(node.arguments[0], box));
}

}  // namespace

const Rule roundingRule{
    .evaluate = evaluateRounding, .derivation = [](const Node&) -> std::string_view {
      return R"(Where a kernel may round to a narrower format, H grows by half of that format's ULP, or by a whole one
for tf32, which hardware truncates. So it does where an output of 16 bits is read back.)";
    }};

const Rule shiftRule{
    .evaluate = evaluateShift, .derivation = [](const Node&) -> std::string_view {
      return R"(Exponentials that are divided by their sum, or whose sum's logarithm is taken, are bounded as kernels
form them: with a maximum taken off first. Any such shift cancels, so its own error does not count.)";
    }};

}  // namespace ulpine
