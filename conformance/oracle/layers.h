// Deep graphs. Errors that are carried from node to node as if they all lined up grow severalfold
// in each layer, which real errors do not. So σ is worked out within each layer, from exact inputs,
// and how far it carries is measured: the graph is run again with noise of that size between
// layers.
#pragma once

#include <string_view>

#include "conformance/oracle/evaluator.h"

namespace ulpine {

extern const std::string_view layersDerivation;

/// Has `evaluator` remember what each output of a deep graph holds. No H is known there.
void evaluateInLayers(const Graph& graph, Evaluator& evaluator);

}  // namespace ulpine
