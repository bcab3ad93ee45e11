#include "conformance/ops/forms.h"
#include "conformance/oracle/sums.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const std::size_t m = subject.size("m"), k = subject.size("k"), n = subject.size("n");
  const Tensor a = subject.floats("a"), b = subject.floats("b");
  return only(estimateProduct(matrixOf(a, m, k), matrixOf(b, k, n), {}, profile,
                              subject.inputs == Inputs::independent));
}

const Registration matmul(product({
    .name = "matmul",
    .result = "a·b",
    .operands = {input("a", {"m", "k"}), input("b", {"k", "n"}), output("y", {"m", "n"})},
    .expect = expect,
}));

}  // namespace
}  // namespace ulpine
