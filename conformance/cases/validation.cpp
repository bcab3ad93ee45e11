#include "conformance/cases/validation.h"

#include "conformance/cases/shapes.h"
#include "conformance/data/errors.h"

namespace ulpine {

void validate(const Op& op, const Restriction& restriction) {
  constexpr double mostWork = 0x1p12;
  const ShapeSpace shapes(op, restriction);
  bool any = false;
  for (std::uint64_t seed = 0; seed < 32 && op.formula; ++seed) {
    const std::optional<Sizes> sizes = shapes.draw(seed, 8.0 * double(seed + 1));
    any = any || sizes;
    if (!sizes || op.work(*sizes) > mostWork || op.isDeep()) continue;
    const Case made = makeCase(op, Type::f32, Domain(Type::f32, {}), {*sizes, 0, seed, seed});
    for (std::size_t output = 0; output < op.graph->outputs.size(); ++output)
      traceElements(made.reading(), output, 0, made.operands[op.graph->outputs[output]->id].size());
  }
  if (op.formula && !any && !restriction)
    op.definition.signature.refuse(
        {}, "no sizes were found at which every extent is a whole number from 1 up");
}

}  // namespace ulpine
