// Which ops and types a run covers.
#pragma once

#include <memory>
#include <set>
#include <span>

#include "conformance/judge/check/dut.h"

namespace ulpine {

/// Raised whenever a seed comes to name other cases.
inline constexpr int generatorsVersion = 2;

/// Empty lists mean what each device offers: every op, and for a built-in backend f32 alone. A
/// named op also stands for one of that name that a device brings.
struct Selection {
  std::vector<const Op*> ops;
  std::vector<Type> types;
  /// A shard takes whole kernels, an op in a type each, so that every one meets the same cases in
  /// the same order as in a run that is not split.
  Shard shard;
};

struct Kernel {
  const Op* op;
  Type type;

  bool operator==(const Kernel&) const = default;
  /// By type, and then by name, so that shards agree.
  auto operator<=>(const Kernel& other) const {
    return std::tuple(type, op->name, wordsOf(op->identity)) <=>
           std::tuple(other.type, other.op->name, wordsOf(other.op->identity));
  }
};

using Kernels = std::set<Kernel>;

bool isBuiltIn(const DeviceUnderTest& dut);

/// What `selection` asks of `dut`, in any shard. Whatever it names and the device does not
/// offer is added to `omissions`.
Kernels kernelsToJudge(DeviceUnderTest& dut, const Selection& selection,
                       std::vector<Omission>& omissions);

/// Judges the selection on generated cases and adds the results to `report`. Whatever was selected
/// by name and is not offered is reported as not run.
void checkGenerated(std::span<const std::unique_ptr<DeviceUnderTest>> duts,
                    const Selection& selection, const CheckOptions& options, Report& report);

}  // namespace ulpine
