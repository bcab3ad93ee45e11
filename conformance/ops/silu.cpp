#include "conformance/ops/forms.h"
#include "conformance/oracle/activations.h"

namespace ulpine {
namespace {

const Registration silu(elementwise({
    .name = "silu",
    .result = "x/(1 + e⁻ˣ)",
    .bound = "16 + 2|x| ULP",
    .derivation =
        R"(The bound of s = sigmoid x, and one product, wherever it is taken:

    H ≤ (16 + 2|x|(1 − s))u·|y|.

An s below 2⁻¹⁰⁰ may be lost, which adds 2⁻¹⁰⁰|x|.)",
    .expect = functionOfX(estimateSilu),
}));

}  // namespace
}  // namespace ulpine
