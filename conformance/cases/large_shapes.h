// The sizes of today's models, for any op.
#pragma once

#include "conformance/cases/shapes.h"
#include "conformance/cases/spread.h"

namespace ulpine {

/// Each is admitted, and takes at most some 2²⁵ work: every extent long, with the others well above
/// their least; a row of 262,144 logits; 131,072 keys; Llama's heads; and weights of 4,096 × 4,096.
std::vector<Sizes> largeShapesOf(const Op& op, const ShapeSpace& shapes);

/// A shape in which some tensor that `size` leads has over `elements`, at little more work than
/// that.
std::optional<Sizes> hugeShapeOf(const Op& op, const ShapeSpace& shapes, std::size_t size,
                                 double elements);

}  // namespace ulpine
