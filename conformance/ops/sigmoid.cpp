#include "conformance/ops/forms.h"
#include "conformance/oracle/activations.h"

namespace ulpine {
namespace {

const Registration sigmoid(elementwise({
    .name = "sigmoid",
    .result = "1/(1 + e⁻ˣ)",
    .bound = "15 + 2|x| ULP",
    .derivation =
        R"(Nothing cancels, so errors are relative to y. An exponential taken as exp2(x·log₂e) is off by
(8 + 2|x|)u, and moves y by the share 1 − y of that, in 1/(1 + e⁻ˣ) and in eˣ/(1 + eˣ) alike. A
form without branches has exp(min(x, 0)) above the line, whose 8u counts in full from 0 up,
so by the share min(1, 2y). The sum rounds once, and the quotient, as a reciprocal and a product,
twice:

    H = ((8 + 2|x|)(1 − y) + 8·min(1, 2y) + 3)u·y ≤ (15 + 2|x|(1 − y))u·y.

The forms (1 + tanh(x/2))/2 and 1 − 1/(1 + eˣ) lose every digit below 0, and fail.)",
    .expect = functionOfX(estimateSigmoid),
}));

}  // namespace
}  // namespace ulpine
