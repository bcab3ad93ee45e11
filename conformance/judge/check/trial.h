// One case, run and judged by every gate.
#pragma once

#include "conformance/judge/verdict/rig.h"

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

Trial tryCase(Rig& rig, const Case& subject, const Layout& layout, const Profile& profile,
              const Expectation& expectation);
Trial tryCase(Rig& rig, const Case& subject, const Layout& layout, const Profile& profile);

/// Whether two runs of `subject` agree bit for bit in every judged element.
bool sameBits(const Case& subject, const Expectation& expectation, std::span<const Tensor> first,
              std::span<const Tensor> second);

/// Whether the operand's first extent is the op's first size.
bool leadsWithRows(const Op& op, const Operand& operand);
/// The first size counts independent rows if it leads every output and appears nowhere else.
bool hasIndependentRows(const Op& op);

/// The size that counts the rows before the call's own, as `past` does in an extent `past+t`.
std::optional<std::size_t> earlierRowsOf(const Op& op);

/// Whether the last rows make a call of their own: alone, or with the rest as their past.
bool hasSeparableRows(const Op& op);

}  // namespace ulpine
