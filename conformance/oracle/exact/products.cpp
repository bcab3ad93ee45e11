// The MPFR forms of sums, matrix products, attention and rotations.
#include "reference/exact/products.h"

#include "conformance/oracle/exact/form.h"
#include "reference/exact/rotation.h"

namespace ulpine {
namespace {

using exact::Index, exact::Pairing, exact::Values;

Values plus(const Values& a, const Values& b) {
  return [=](Index e) { return a(e) + b(e); };
}

const ExactForm addBias("add_bias", [](const Case& c) {
  return exact::addBias(valuesOf(c, "x"), valuesOf(c, "bias"), c.size("cols"));
});

const ExactForm addBiasBwd("add_bias_bwd", [](const Case& c) {
  return plus(valuesOf(c, "dbias"),
              exact::columnSums(valuesOf(c, "dy"), c.size("rows"), c.size("cols")));
});

const ExactForm embed("embed", [](const Case& c) {
  const auto rowOf = [&c](Index i) {
    return exact::slice(valuesOf(c, "wte"), Index(c["tokens"][i]) * c.size("cols"));
  };
  return plus(exact::byRows(c.size("cols"), rowOf), valuesOf(c, "wpe"));
});

const ExactForm matmul("matmul", [](const Case& c) {
  return exact::matmul(valuesOf(c, "a"), valuesOf(c, "b"), c.size("k"), c.size("n"));
});

const ExactForm matmulT("matmul_t", [](const Case& c) {
  return exact::matmulT(valuesOf(c, "a"), valuesOf(c, "b"), c.size("k"), c.size("n"));
});

const ExactForm linear("linear", [](const Case& c) {
  return exact::addBias(exact::matmul(valuesOf(c, "x"), valuesOf(c, "w"), c.size("k"), c.size("n")),
                        valuesOf(c, "bias"), c.size("n"));
});

/// Of the three unfused steps, which have no past and a key head for each head.
exact::AttentionShape causalShape(const Case& c, Index dim) {
  return {c.size("t"), 0, c.size("heads"), c.size("heads"), dim};
}

const ExactForm maskedScores("masked_scores", [](const Case& c) {
  return exact::scores(valuesOf(c, "q"), valuesOf(c, "k"), causalShape(c, c.size("dim")),
                       c.scalar("scale"));
});

const ExactForm causalSoftmax("causal_softmax", [](const Case& c) {
  return exact::causalSoftmax(valuesOf(c, "s"), causalShape(c, 0));
});

const ExactForm causalMatmul("causal_matmul", [](const Case& c) {
  return exact::causalMatmul(valuesOf(c, "p"), valuesOf(c, "v"), causalShape(c, c.size("dim")));
});

const ExactForm attention("attention", [](const Case& c) {
  return exact::attention(
      valuesOf(c, "q"), valuesOf(c, "k"), valuesOf(c, "v"),
      {c.size("t"), c.size("past"), c.size("heads"), c.size("kv_heads"), c.size("dim")},
      c.scalar("scale"));
});

/// `direction` is ±1.
Values rotated(const Case& c, std::string_view operand, Pairing pairing, double direction = 1) {
  const auto freqs = [direction, given = valuesOf(c, "freqs")](Index j) {
    return direction * given(j);
  };
  return exact::rotate(valuesOf(c, operand), freqs,
                       {c.size("t"), c.size("heads"), c.size("dim"), c.size("offset")}, pairing);
}

const ExactForm rope("rope", [](const Case& c) { return rotated(c, "x", Pairing::adjacent); });

const ExactForm ropeHalf("rope_half",
                         [](const Case& c) { return rotated(c, "x", Pairing::halves); });

const ExactForm ropeBwd("rope_bwd", [](const Case& c) {
  return plus(valuesOf(c, "dx"), rotated(c, "dy", Pairing::adjacent, -1));
});

}  // namespace
}  // namespace ulpine
