// Which cases an op is judged on, and in what order.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "conformance/cases/draft.h"
#include "conformance/data/fence.h"

namespace ulpine {

enum class Effort { quick, normal, thorough };

/// Where a case's tensors lie on the device, and what surrounds them.
struct Placement {
  /// With none, the tensors lie between canaries, `shift` apart from any round address.
  Fence fence = Fence::none;
  unsigned shift = 0;
  /// Chooses the bits of the canaries and of the outputs before the call.
  unsigned poison = 0;
  /// Whether the inputs are in buffers marked constant, as a model's weights are.
  bool constant = false;

  // For experiments on a kernel that has failed.

  /// The one operand that `fence` applies to.
  std::optional<std::size_t> onlyFenced;
  /// Whether pure outputs start as the case holds them, and not as poison.
  bool keepOutputs = false;
};

/// Repeated, a poison's byte is NaN, a huge number or a small one in every floating type. NaN shows
/// a stray read in a sum, the huge one in a maximum, and the small one shows a stray `+=`.
inline constexpr unsigned nanPoison = 0, hugePoison = 1, smallPoison = 3;
constexpr std::byte poisonByte(unsigned poison) {
  return std::byte(poison % 4 == hugePoison ? 0x7b : poison % 4 == smallPoison ? 0x3c : 0xff);
}

struct PlannedCase {
  Recipe recipe;
  Placement layout;
  /// Whether to run it a second time, and its last row alone, and compare the bits.
  bool repeated = false;
};

/// A kernel's own limits on shapes. Empty admits every shape.
using Restriction = std::function<bool(const Sizes&)>;

/// In order: every telling value of each size; the op's fixed shapes; every family at drawn shapes,
/// some followed by a call with other contents or other scalars; each pair of sizes at once; the
/// shapes named in `conditions`, which are the restriction in words.
std::vector<PlannedCase> planCases(const Op& op, std::uint64_t seed, Effort effort,
                                   const Restriction& restriction = {},
                                   const std::vector<std::string>& conditions = {});

}  // namespace ulpine
