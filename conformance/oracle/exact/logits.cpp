// The MPFR forms of the ops on logits: softmax, the losses, and the choice of a token.
#include "reference/exact/logits.h"

#include "conformance/oracle/exact/form.h"
#include "conformance/oracle/sampling.h"
#include "reference/exact/ranks.h"
#include "reference/exact/transducer.h"
#include "reference/spec/sampling.h"

namespace ulpine {
namespace {

using exact::Index;

exact::Integers labelsOf(const Case& c) { return c["labels"].view<std::int32_t>(); }

const ExactForm softmax("softmax", [](const Case& c) {
  return exact::softmax(valuesOf(c, "x"), c.size("cols"));
});

const ExactForm logSoftmax("log_softmax", [](const Case& c) {
  return exact::logSoftmax(valuesOf(c, "x"), c.size("cols"));
});

const ExactForm crossEntropy("cross_entropy", [](const Case& c) {
  return [&c](Index) { return exact::crossEntropy(valuesOf(c, "x"), labelsOf(c), c.size("cols")); };
});

const ExactForm crossEntropyBwd("cross_entropy_bwd", [](const Case& c) {
  return exact::crossEntropyBwd(valuesOf(c, "x"), labelsOf(c), c.size("cols"));
});

const ExactForm rnntLoss("rnnt_loss", [](const Case& c, const Profile&) {
  const Index u = c.size("u"), vocab = c.size("vocab"), each = c.size("t") * (u + 1) * vocab;
  const auto sequence = [=, &c](Index b) {
    return exact::transduce(exact::slice(valuesOf(c, "x"), b * each), u + 1, vocab,
                            Index(c["t_len"][b]), labelsOf(c).subspan(b * u, Index(c["u_len"][b])));
  };
  return ExactOutputs{{[=](Index b) { return sequence(b).loss; }},
                      {exact::byRows(each, [=](Index b) { return sequence(b).gradient; })}};
});

const ExactForm argmax("argmax", [](const Case& c, const Profile&) {
  return ExactOutputs{{.allowed = {exact::ranking(valuesOf(c, "x"), c.size("n")).front()}}};
});

const ExactForm topK("top_k", [](const Case& c) {
  return exact::descending(valuesOf(c, "x"), c.size("n"));
});

// Which tokens are allowed is the bound, and it is applied to MPFR's weights. The state is integer
// arithmetic, which has no error.
const ExactForm sampleTopK("sample_top_k", [](const Case& c, const Profile& profile) {
  const std::uint64_t state = c["state"].view<std::uint64_t>()[0];
  return ExactOutputs{{.allowed = {reference::splitMix(state).first}},
                      {.allowed = allowedTokens(c.values("x"), c.size("k"), c.scalar("temperature"),
                                                state, profile, 0, Oracle::mpfr)}};
});

}  // namespace
}  // namespace ulpine
