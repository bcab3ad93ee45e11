// A suite whose cases are the calls of GPT-2 on one prompt.
#pragma once

#include "conformance/model/checkpoint/checkpoint.h"
#include "golden/suites/contents.h"

namespace ulpine {

/// Each call's inputs are the oracle's earlier outputs, rounded to f32. Calls are taken in order
/// while they fit in `contents.maxBytes`; the rest are listed as left out. The file
/// expected/model.safetensors holds the binary64 model's `tokens`, `logits` and `sampled` tokens.
Suite writeModelSuite(const std::filesystem::path& folder, const Checkpoint& checkpoint,
                      const Contents& contents);

}  // namespace ulpine
