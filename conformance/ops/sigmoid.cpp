#include "conformance/bounds/activations.h"
#include "conformance/catalogue/forms.h"

namespace ulpine {
namespace {

const Registration sigmoid(elementwise({
    .name = "sigmoid",
    .result = "1/(1 + e⁻ˣ)",
    .bound = "11 + 2|x|(1 − y) ULP",
    .derivation =
        R"(Nothing cancels, so errors are relative to y. An exponential taken as exp2(x·log₂e) is off by
(8 + 2|x|)u, and moves y by the share 1 − y of that, in 1/(1 + e⁻ˣ) and in eˣ/(1 + eˣ) alike. A
form without branches has exp(min(x, 0)) above the line, whose 8u makes up the share y. The sum
rounds once, and the quotient, as a reciprocal and a product, twice:

    H = (11 + 2|x|(1 − y))u·y.

The forms (1 + tanh(x/2))/2 and 1 − 1/(1 + eˣ) lose every digit below 0, and fail.)",
    .expect = functionOfX(estimateSigmoid),
}));

}  // namespace
}  // namespace ulpine
