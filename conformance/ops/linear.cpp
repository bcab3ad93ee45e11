#include "conformance/ops/forms.h"
#include "conformance/oracle/sums.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const std::size_t m = subject.size("m"), k = subject.size("k"), n = subject.size("n");
  const Tensor x = subject.floats("x"), w = subject.floats("w"), bias = subject.floats("bias");
  return only(estimateProduct(matrixOf(x, m, k), matrixOf(w, k, n), bias.view<float>(), profile,
                              subject.inputs == Inputs::independent));
}

const Registration linear(product({
    .name = "linear",
    .result = "x·w + bias",
    .operands = {input("x", {"m", "k"}), input("w", {"k", "n"}), input("bias", {"n"}),
                 output("y", {"m", "n"})},
    .expect = expect,
}));

}  // namespace
}  // namespace ulpine
