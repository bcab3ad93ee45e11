// Which arithmetic gives a case's true values.
#pragma once

#include <string_view>

#include "conformance/cases/case.h"

namespace ulpine {

enum class Oracle {
  binary64,  ///< The op's own, with MPFR for what is too close to call.
  mpfr       ///< The op's MPFR form for every element, however long that takes.
};

std::string_view nameOf(Oracle oracle);
/// Throws InputError, with the nearest name.
Oracle oracleNamed(std::string_view name);

/// What the audit holds the binary64 oracle to: its error is at most these shares of H, and of σ
/// where the precision gate applies. A verdict that such an error could change goes to MPFR.
inline constexpr double doubtOfBound = 0x1p-10, doubtOfTypical = 0x1p-20;

/// `subject.expect(profile)`, with the values from `oracle`. The bounds are the same for both.
Expectation expectationOf(const Case& subject, const Profile& profile, Oracle oracle);

}  // namespace ulpine
