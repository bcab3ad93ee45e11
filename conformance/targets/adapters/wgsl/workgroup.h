// What WebGPU promises of a workgroup and wgpu does not see to: that its memory starts at zero, and
// that it is refused if it needs more than the device has.
#pragma once

#include <array>

#include "conformance/targets/adapters/wgsl/source.h"

namespace ulpine::wgsl {

/// Makes `entry` start by zeroing the workgroup variables that it uses.
Edits zeroWorkgroupMemory(const Source& source, const Declaration& entry);

/// A workgroup's sizes may be any expression of constants and overrides, so wgpu works them out: an
/// added entry point writes each to a buffer.
class WorkgroupGauge {
 public:
  static constexpr const char* entryName = "ulpine_gauge";

  WorkgroupGauge(const Source& source, const Declaration& entry);

  /// Adds that entry point, with its buffer at `binding` of group 0.
  Edits edits(std::uint32_t binding) const;
  /// How many it writes.
  std::size_t words() const { return expressions_.size(); }

  // From what it wrote.
  std::array<std::uint64_t, 3> size(std::span<const std::uint32_t> words) const;
  double bytes(std::span<const std::uint32_t> words) const;

 private:
  const Source& source_;
  std::vector<const Declaration*> variables_;
  /// Those of @workgroup_size, and then those that the variables' types hold.
  std::vector<Tokens> expressions_;
  std::size_t axes_;
};

}  // namespace ulpine::wgsl
