// Which ops and types a run covers.
#pragma once

#include <memory>
#include <span>

#include "conformance/check/subject.h"

namespace ulpine {

/// Raised whenever a seed comes to name other cases.
inline constexpr int generatorsVersion = 1;

/// Empty lists mean what each subject offers: every op, and for a built-in backend f32 alone.
struct Selection {
  std::vector<const Op*> ops;
  std::vector<Type> types;
};

/// Judges the selection on generated cases and adds the results to `report`. Whatever was selected
/// by name and is not offered is reported as not run.
void checkGenerated(std::span<const std::unique_ptr<Subject>> subjects, const Selection& selection,
                    const CheckOptions& options, Report& report);

}  // namespace ulpine
