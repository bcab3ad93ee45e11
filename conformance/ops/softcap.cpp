#include "reference/math/softcap.h"
#include "conformance/cases/families.h"
#include "conformance/ops/forms.h"

namespace ulpine {
namespace {

Expectation expect(const Case& subject, const Profile& profile) {
  const auto x = subject.values("x");
  const double cap = subject.scalar("cap"), rounding = profile.rounding();
  return eachElement(x.size(), [&](std::size_t i) {
    const double y = reference::math::softcap(x[i], cap), z = x[i] / cap, t = y / cap;
    const double moved = (profile.division() + rounding) * std::abs(z) * (1 - t * t);
    const double tangent = std::abs(cap) * (moved + profile.tanh(z, t));
    return Estimate{y, tangent + rounding * (std::abs(y) + tangent) + underflow(y)};
  });
}

/// The curve in units of cap: up to the bend, to saturation, and past where exponentials overflow.
void fillAroundCap(Draft& draft) {
  const double reach = draft.scalar("cap") * draft.random.oneOf({1, 4, 12, 110});
  draft.fill([&] { return draft.random.uniform(-reach, reach); });
}

void fillAtCap(Draft& draft) {
  const double cap = draft.scalar("cap");
  draft.fill([&] { return cap * draft.random.oneOf({-2, -1, -0.5, 0, 0.5, 1, 2}); });
}

const Registration softcap(elementwise({
    .name = "softcap",
    .result = "cap·tanh(x/cap)",
    .scalars = {{"cap", 1, 100, 30}},
    .bound = "12 ULP",
    .derivation =
        R"(z = x/cap meets at most 3 roundings, as a reciprocal, a constant folded into it and a product. They
move t = tanh z by 3u|z|(1 − t²), which is at most 3u|t|. tanh adds its 4 ULP, and the last product
rounds once:

    H = 3u|x|(1 − t²) + 9u|y|.

As for the op tanh, 1 − 2/(e²ᶻ + 1) loses every digit near 0, and passes only under vulkan and
wgsl.)",
    .expect = expect,
    .families = {{"dense in units of cap", fillAroundCap, Inputs::any, 2},
                 {"at the cap", fillAtCap}},
}));

}  // namespace
}  // namespace ulpine
