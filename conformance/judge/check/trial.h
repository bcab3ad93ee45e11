// One case, run and judged by every gate.
#pragma once

#include "conformance/judge/verdict/harness.h"

namespace ulpine {

struct Trial {
  Outcome outcome;
  /// A fault of behaviour comes before any in the numbers.
  Measurement measurement;

  bool ran() const {
    return outcome.kind != Outcome::Kind::unsupported && outcome.kind != Outcome::Kind::declined;
  }
  bool failed() const { return measurement.fault.has_value(); }
  bool passed() const { return ran() && !failed(); }
};

Trial tryCase(Harness& harness, const Case& testCase, const Placement& layout,
              const Profile& profile, const Expectation& expectation);
Trial tryCase(Harness& harness, const Case& testCase, const Placement& layout,
              const Profile& profile);

std::string describeCase(const Case& testCase, const Placement& layout);

/// Whether two runs of `testCase` agree bit for bit in every judged element.
bool sameBits(const Case& testCase, const Expectation& expectation, std::span<const Tensor> first,
              std::span<const Tensor> second);

}  // namespace ulpine
