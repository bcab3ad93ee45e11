// A whole GPT-2, for models small enough to audit.
#pragma once

#include "reference/exact/values.h"
#include "reference/ordered/gpt.h"

namespace ulpine::reference::exact {

/// [tokens, vocab]. The weights must outlive the result.
Values logits(const ordered::GptWeights<float>& weights, std::span<const std::uint32_t> tokens);

}  // namespace ulpine::reference::exact
