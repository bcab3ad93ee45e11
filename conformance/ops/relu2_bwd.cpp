#include "conformance/ops/forms.h"
#include "conformance/oracle/activations.h"
#include "reference/math/relu2.h"

namespace ulpine {
namespace {

Estimate slope(double x, const Profile&) { return {reference::math::relu2Slope(x), 0}; }

const Registration relu2Bwd(elementwise({
    .name = "relu2_bwd",
    .result = "dx + dy·2·max(x, 0)",
    .operands = gradientOperands("x"),
    .bound = "3 ULP of Σ|terms|",
    .derivation =
        R"(The slope is exact, and its product with dy rounds once. Every backward op may add its term to dx
in two parts, here x·dy twice, which is two more roundings:

    H = 2u|dy·slope| + u|dx| + u|result|.)",
    .expect = gradientOf(slope),
}));

}  // namespace
}  // namespace ulpine
