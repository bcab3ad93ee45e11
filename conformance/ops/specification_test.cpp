// The formulas of GPT-2's ops against the functions of the Lean specification.
#include <algorithm>

#include "conformance/cases/any_case.h"
#include "conformance/ops/catalogue.h"
#include "reference/spec/attention.h"
#include "reference/spec/elementary.h"
#include "reference/spec/linear.h"
#include "reference/spec/model.h"
#include "reference/spec/rows.h"
#include "reference/spec/sampling.h"

namespace ulpine {
namespace {

using reference::Array;

Array eachOf(Array x, double (*function)(double)) {
  for (double& element : x) element = function(element);
  return x;
}

Array scoresOf(const Case& c) {
  return reference::maskedScores(c.values("q"), c.values("k"), c.size("t"), c.size("heads"),
                                 c.size("dim"), c.scalar("scale"));
}

/// What the specification gives for each op's last output.
const std::map<std::string, std::function<Array(const Case&)>> specified{
    {"add", [](const Case& c) { return reference::add(c.values("a"), c.values("b")); }},
    {"matmul",
     [](const Case& c) {
       return reference::matMul(c.values("a"), c.values("b"), c.size("m"), c.size("k"),
                                c.size("n"));
     }},
    {"matmul_t",
     [](const Case& c) {
       return reference::matMulT(c.values("a"), c.values("b"), c.size("m"), c.size("k"),
                                 c.size("n"));
     }},
    {"linear",
     [](const Case& c) {
       return reference::linear(c.values("x"), c.values("w"), c.values("bias"), 0, c.size("m"),
                                c.size("k"), c.size("n"));
     }},
    {"embed",
     [](const Case& c) {
       const Array tokens = c.values("tokens");
       return reference::embed({tokens.begin(), tokens.end()}, c.values("wte"), c.values("wpe"),
                               c.size("t"), c.size("cols"));
     }},
    {"exp", [](const Case& c) { return eachOf(c.values("x"), reference::exp); }},
    {"tanh", [](const Case& c) { return eachOf(c.values("x"), reference::tanh); }},
    {"gelu", [](const Case& c) { return reference::geluArray(c.values("x")); }},
    {"softmax",
     [](const Case& c) {
       return reference::stepSoftmax(c.values("x"), c.size("rows"), c.size("cols"));
     }},
    {"layer_norm",
     [](const Case& c) {
       return reference::layerNormRows(c.values("x"), c.values("gain"), c.values("bias"), 0,
                                       c.size("rows"), c.size("cols"), c.scalar("eps"));
     }},
    {"masked_scores", scoresOf},
    {"causal_softmax",
     [](const Case& c) {
       return reference::softmaxRows(c.values("s"), c.size("t"), c.size("heads"));
     }},
    {"causal_matmul",
     [](const Case& c) {
       return reference::causalMatMul(c.values("p"), c.values("v"), c.size("t"), c.size("heads"),
                                      c.size("dim"));
     }},
    {"attention",
     [](const Case& c) {
       const std::size_t t = c.size("t"), heads = c.size("heads");
       return reference::causalMatMul(reference::softmaxRows(scoresOf(c), t, heads), c.values("v"),
                                      t, heads, c.size("dim"));
     }},
    {"argmax",
     [](const Case& c) {
       const Array x = c.values("x");
       return Array{double(std::ranges::find(x, reference::topKBuffer(x, 1)[0]) - x.begin())};
     }},
    {"top_k", [](const Case& c) { return reference::topKBuffer(c.values("x"), c.size("k")); }}};

/// The specification has no cache of keys, and no heads that share them.
bool isPlainAttention(const Sizes& s) { return s[1] == 0 && s[2] == s[3]; }

// Both work in binary64, but not always in one order, so they agree as each agrees with MPFR.
TEST_CASE("Each of GPT-2's formulas gives the specification's values") {
  for (const Op* op : gpt2Ops()) {
    if (op->name == "sample_top_k") continue;
    rc::prop(op->name, [&] {
      const Case c =
          anyCase(*op, Type::f32, op->name == "attention" ? isPlainAttention : Restriction());
      const Array values = specified.at(op->name)(c);
      const std::vector<Estimate> elements = c.expect({}).back().elements;
      RC_ASSERT(elements.size() == values.size());
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (!elements[i].judged() || elements[i].value == values[i]) continue;
        // The specification's tanh and gelu cancel, and are right only to 2⁻⁴⁸ of 1 + |x|.
        const bool cancels = op->name == "tanh" || op->name == "gelu";
        RC_ASSERT(std::abs(elements[i].value - values[i]) <=
                  (cancels ? 0x1p-48 * (1 + std::abs(c["x"][i])) : 0x1p-20 * elements[i].bound));
      }
    });
  }
  rc::prop("sample_top_k", [] {
    const Case c = anyCase(opNamed("sample_top_k"), Type::f32);
    const auto [token, state] = reference::sampleTopK(
        c.values("x"), c.size("k"), c.scalar("temperature"), c["state"].view<std::uint64_t>()[0]);
    const Expectation expectation = c.expect({});
    RC_ASSERT(expectation[0].allowed == std::vector{state});
    RC_ASSERT(std::ranges::count(expectation[1].allowed, token) == 1);
  });
}

}  // namespace

}  // namespace ulpine
