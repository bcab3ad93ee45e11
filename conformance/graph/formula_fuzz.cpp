// The input is a signature on one line, and then a formula. Whatever is accepted is worked out
// twice, by its graph and as it is written.
#include "conformance/cases/shapes.h"
#include "conformance/data/errors.h"
#include "conformance/ops/catalogue.h"
#include "fuzzing.h"

namespace ulpine::fuzz {
namespace {

void requireAgreement(const Case& testCase) {
  const Expectation fast = testCase.expect({}), slow = testCase.expect({}, Oracle::mpfr);
  for (std::size_t output = 0; output < fast.size(); ++output) {
    for (std::size_t i = 0; i < fast[output].elements.size(); ++i) {
      const Estimate &graph = fast[output].elements[i], &written = slow[output].elements[i];
      if (!graph.judged() || !(std::abs(graph.value) <= largestF32)) continue;
      require(
          std::abs(graph.value - written.value) <= graph.bound + 0x1p-40 * std::abs(graph.value),
          "the graph gives the formula's value");
    }
  }
}

}  // namespace

Start start() {
  Start start{.words = {"sum(",  "max(", "mean(",  "argmax(", "nth(",        "exp(",   "log(",
                        "sqrt(", "abs(", "floor(", " for k)", " for k < j)", " for j", "[i,j]",
                        "[i,k]", " ? ",  " : ",    " += ",    "^2",          " % 2",   " && ",
                        " <= ",  "inf",  " i32",   "rows",    "cols"}};
  for (const Op* op : catalogue()) {
    if (op->formula)
      start.seeds.push_back(op->definition.signature.words + "\n" + op->definition.formula.words);
  }
  return start;
}

void test(std::string_view input) {
  const std::size_t line = std::min(input.find('\n'), input.size());
  try {
    Definition definition{.name = "fuzzed"};
    definition.signature.words = input.substr(0, line);
    definition.formula.words = input.substr(line);
    const SharedOp op = makeOp(definition);
    const std::uint64_t seed = std::hash<std::string_view>()(input);
    const auto sizes = ShapeSpace(*op, {}).draw(seed, 32);
    if (!sizes || !(op->work(*sizes) <= 256)) return;
    const Case testCase = makeCase(*op, Type::f32, Domain(Type::f32, {}),
                                   {*sizes, seed % op->families.size(), seed, seed});
    if (testCase.inputs != Inputs::special) requireAgreement(testCase);
  } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): a refusal is an answer.
  }
}

}  // namespace ulpine::fuzz
