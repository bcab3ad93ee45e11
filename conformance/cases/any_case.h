// For property tests.
#pragma once

#include "conformance/cases/shapes.h"
#include "properties.h"

namespace ulpine {

inline std::uint64_t anySeed() {
  return *rc::gen::resize(100, rc::gen::arbitrary<std::uint64_t>());
}

/// A small case of any family that stays in the domain.
inline Case anyCase(const Op& op, Type type, const Restriction& restriction = {}) {
  const std::uint64_t seed = anySeed();
  const std::size_t family = Random(seed).below(op.families.size());
  RC_PRE(op.families[family].inputs != Inputs::special);
  const auto sizes = ShapeSpace(op, restriction).draw(seed, 512);
  RC_PRE(sizes.has_value());
  return makeCase(op, type, Domain(type, {}), {*sizes, family, seed, seed});
}

}  // namespace ulpine
