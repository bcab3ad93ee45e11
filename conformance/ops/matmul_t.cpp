#include "conformance/ops/forms.h"
#include "conformance/oracle/sums.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const std::size_t m = subject.size("m"), k = subject.size("k"), n = subject.size("n");
  const Tensor a = subject.floats("a"), b = subject.floats("b");
  return only(estimateProduct(matrixOf(a, m, k), matrixOf(b, n, k).transposed(), {}, profile,
                              subject.inputs == Inputs::independent));
}

const Registration matmulT(product({
    .name = "matmul_t",
    .result = "a·bᵀ",
    .operands = {input("a", {"m", "k"}), input("b", {"n", "k"}), output("y", {"m", "n"})},
    .expect = expect,
}));

}  // namespace
}  // namespace ulpine
