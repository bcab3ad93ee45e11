// Which ops and types a run covers.
#pragma once

#include <memory>
#include <set>
#include <span>

#include "conformance/judge/check/subject.h"

namespace ulpine {

/// Raised whenever a seed comes to name other cases.
inline constexpr int generatorsVersion = 1;

/// Empty lists mean what each subject offers: every op, and for a built-in backend f32 alone.
struct Selection {
  std::vector<const Op*> ops;
  std::vector<Type> types;
  /// A shard takes whole kernels, an op in a type each, so that every one meets the same cases in
  /// the same order as in a run that is not split.
  Shard shard;
};

using Kernels = std::set<std::pair<const Op*, Type>>;

/// What `selection` asks of `subject`, in any shard. Whatever it names and the subject does not
/// offer is added to `omissions`.
Kernels kernelsToJudge(Subject& subject, const Selection& selection,
                       std::vector<Omission>& omissions);

/// Judges the selection on generated cases and adds the results to `report`. Whatever was selected
/// by name and is not offered is reported as not run.
void checkGenerated(std::span<const std::unique_ptr<Subject>> subjects, const Selection& selection,
                    const CheckOptions& options, Report& report);

}  // namespace ulpine
