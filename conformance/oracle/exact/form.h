// The MPFR form of an op: its definition once more, sharing no arithmetic with the binary64 oracle.
// The files beside this one register one for each op, by family.
#pragma once

#include "conformance/cases/case.h"
#include "reference/exact/values.h"

namespace ulpine {

namespace exact = reference::exact;

/// One output. With neither member, it is defined by given bits, which MPFR cannot refine.
struct ExactOutput {
  /// For a floating output. It may refer to the case.
  exact::Values values;
  /// For an integer output: every right answer.
  std::vector<std::uint64_t> allowed;
};

/// One for each output, in operand order.
using ExactOutputs = std::vector<ExactOutput>;

/// Defining one of these at namespace scope gives the op its form.
struct ExactForm {
  ExactForm(const char* op, std::function<ExactOutputs(const Case&, const Profile&)> outputs);
  /// For an op with one floating output.
  ExactForm(const char* op, const std::function<exact::Values(const Case&)>& values);
};

/// Throws std::logic_error if the op has no form.
ExactOutputs exactOutputs(const Case& subject, const Profile& profile);

/// An operand as it is before the call.
exact::Values valuesOf(const Case& subject, std::string_view operand);

}  // namespace ulpine
