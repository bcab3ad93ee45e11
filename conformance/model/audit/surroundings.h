// The behaviour gate inside a running model, where tensors lie in the model's own buffers.
#pragma once

#include <optional>
#include <vector>

#include "conformance/judge/verdict/gates.h"
#include "conformance/model/runner.h"

namespace ulpine {

/// All that one call must leave alone: its inputs, and the memory on either side of its outputs.
class Surroundings {
 public:
  /// Before the call: puts canaries beside each output. All of the arguments outlive this.
  Surroundings(Device& device, const Runner& runner, const Case& inputs, const Launch& launch);

  /// After it: gives the first thing that it changed, and puts everything back, so that no later op
  /// is blamed.
  std::optional<Fault> mend(bool withWeights) const;

 private:
  struct Canary {
    std::size_t operand;
    bool before;
    Region region;
    std::vector<std::byte> displaced;
  };

  Device& device_;
  const Runner& runner_;
  const Case& inputs_;
  const Launch& launch_;
  std::vector<Canary> canaries_;
};

}  // namespace ulpine
