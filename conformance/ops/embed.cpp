#include "conformance/cases/families.h"
#include "conformance/ops/forms.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const std::size_t cols = subject.size("cols");
  const auto tokens = subject["tokens"].view<std::uint32_t>();
  const Tensor &wte = subject["wte"], &wpe = subject["wpe"];
  return eachElement(wpe.size(), [&](std::size_t at) {
    return roundedOnce(wte[tokens[at / cols] * cols + at % cols] + wpe[at], profile);
  });
}

void chooseTokens(Draft& draft) {
  const std::size_t vocab = draft.size("vocab");
  const auto tokens = draft["tokens"];
  for (double& token : tokens) token = double(draft.random.tellingIndex(vocab));
  if (!draft.random.oneIn(4)) tokens[draft.random.below(tokens.size())] = double(vocab - 1);
}

const Registration embed({
    .name = "embed",
    .result = "y[i] = wte[tokens[i]] + wpe[i]",
    .operands = {input("tokens", {"t"}, Type::u32), input("wte", {"vocab", "cols"}),
                 input("wpe", {"t", "cols"}), output("y", {"t", "cols"})},
    .sizes = {{"t"}, {"vocab", 131073}, {"cols"}},
    .domain = "Every token is below vocab.",
    .bound = "1 ULP",
    .derivation = "One rounding: H = u|y|.",
    .expect = expect,
    .families = generalFamilies(),
    .complete = chooseTokens,
    // In the last, rows start at odd offsets past 2²⁴, which an f32 cannot hold.
    .landmarks = {{128, 509, 768}, {16, 50257, 16}, {128, 50257, 768}, {128, 50257, 511}},
    .indicesInRange =
        [](const Case& c) { return allWithin(c["tokens"], 0, c.size("vocab") - 1.0); },
});

}  // namespace
}  // namespace ulpine
