// The MPFR forms of the elementwise ops.
#include "conformance/oracle/exact/form.h"
#include "reference/exact/activations.h"

namespace ulpine {
namespace {

using exact::Real, exact::Values;
using Arguments = const std::vector<Real>&;

/// `formula` takes one element of each operand that the op reads, in order, and then its scalars.
ExactForm ofElements(const char* op, const std::function<Real(Arguments)>& formula) {
  return {op, [formula](const Case& subject) -> Values {
            return [formula, &subject](std::size_t i) {
              std::vector<Real> arguments;
              for (std::size_t at = 0; at < subject.operands.size(); ++at) {
                const Tensor& tensor = subject.operands[at];
                if (!subject.op->operands[at].isRead()) continue;
                arguments.emplace_back(tensor[i % tensor.size()]);  // axpy's s has one element.
              }
              for (const float scalar : subject.call.scalars) arguments.emplace_back(scalar);
              return formula(arguments);
            };
          }};
}

ExactForm ofX(const char* op, Real (*function)(const Real&)) {
  return ofElements(op, [function](Arguments a) { return function(a[0]); });
}

/// dx + dy·`slope`, of the arguments (x or y, dy, dx, scalars).
ExactForm ofSlope(const char* op, Real (*slope)(Arguments)) {
  return ofElements(op, [slope](Arguments a) { return a[2] + a[1] * slope(a); });
}

Real sum(Arguments a) { return a[0] + a[1]; }
Real product(Arguments a) { return a[0] * a[1]; }

const ExactForm forms[] = {
    ofX("exp", exact::exp),
    ofX("tanh", exact::tanh),
    ofX("gelu", exact::gelu),
    ofX("gelu_erf", exact::geluErf),
    ofX("sigmoid", exact::sigmoid),
    ofX("silu", exact::silu),
    ofX("relu2", exact::relu2),
    ofElements("softcap", [](Arguments a) { return exact::softcap(a[0], a[1]); }),
    ofElements("swiglu", [](Arguments a) { return exact::silu(a[0]) * a[1]; }),
    ofElements("add", sum),
    ofElements("accum", sum),
    ofElements("mul", product),
    ofElements("scale", product),
    ofElements("axpy", [](Arguments a) { return a[2] + a[1] * a[0]; }),
    ofSlope("silu_bwd", [](Arguments a) { return exact::derivative(exact::silu, a[0]); }),
    ofSlope("gelu_bwd", [](Arguments a) { return exact::derivative(exact::gelu, a[0]); }),
    ofSlope("relu2_bwd", [](Arguments a) { return a[0] < 0 ? 0 : 2 * a[0]; }),
    ofSlope("sigmoid_bwd", [](Arguments a) { return a[0] * (1 - a[0]); }),
    ofSlope("softcap_bwd", [](Arguments a) { return 1 - a[0] * a[0] / (a[3] * a[3]); })};

}  // namespace
}  // namespace ulpine
