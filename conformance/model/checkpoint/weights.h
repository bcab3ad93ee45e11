// A checkpoint's tensors, in one safetensors file or in shards with an index.
#pragma once

#include "conformance/model/checkpoint/config.h"
#include "conformance/model/hub/repository.h"

namespace ulpine {

/// The model is f64 if any weight is, and otherwise f32, so no weight is rounded. Throws
/// InputError for a tensor that is missing, left over, of the wrong shape or not finite.
Model readWeights(Repository& repository, const Config& config);

}  // namespace ulpine
