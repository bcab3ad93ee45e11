// Judging an op on generated cases.
#pragma once

#include <span>

#include "conformance/judge/check/subject.h"

namespace ulpine {

/// One result for each subject, in order. Subjects under the same profile share their cases and the
/// oracle's work, and run side by side.
std::vector<Result> checkOp(const Op& op, Type type, std::span<Subject* const> subjects,
                            const CheckOptions& options);

}  // namespace ulpine
