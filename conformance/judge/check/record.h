// What a report keeps of each case, so that two runs can be compared case by case.
#pragma once

#include "conformance/judge/result.h"

namespace ulpine {

/// 48 bits of a hash of the call and its inputs. Equal cases have it in common in any suite or run.
std::string fingerprintOf(const Case& testCase);

/// `after` is empty if the call did not come back.
CaseRecord recordOf(std::string id, const Case& testCase, const Measurement& measurement,
                    std::span<const Tensor> after);

}  // namespace ulpine
