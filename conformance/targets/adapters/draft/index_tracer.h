// Finds what a shader compares its invocation's or workgroup's index with, as in
// `if (gl_GlobalInvocationID.x >= rows * cols) return;`, which tells how to dispatch it.
#pragma once

#include "conformance/targets/adapters/draft/signature.h"
#include "conformance/targets/adapters/shader/interface.h"

namespace ulpine::draft {

/// The key of the value at `offset` in the binding whose key is `block`; "" is the push constants.
inline std::string fieldKey(const std::string& block, std::size_t offset) {
  return block + '@' + std::to_string(offset);
}

/// Fills in `axes` and `countsGroups`.
void traceIndices(const shader::Module& module, const shader::Interface& interface,
                  Signature& signature);

}  // namespace ulpine::draft
