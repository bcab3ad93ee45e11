// Faults in words.
#pragma once

#include "conformance/judge/verdict/gates.h"
#include "conformance/judge/verdict/tally.h"

namespace ulpine {

/// The fault of one element of a written operand. `got` is that whole operand.
Fault describeFault(Gate gate, const Case& testCase, std::size_t operand, const Tensor& got,
                    const Record& record, const Criteria& criteria);
/// Of the precision gate, where R is `rms`.
Fault describeImprecision(double rms, const Case& testCase, std::size_t operand, const Tensor& got,
                          const Record& record, const Criteria& criteria);
Fault describeTruncation(const Case& testCase, std::size_t operand);
/// Of an integer that has a list of right answers.
Fault describeChoice(const Case& testCase, std::size_t operand, std::uint64_t got,
                     std::span<const std::uint64_t> allowed);

}  // namespace ulpine
