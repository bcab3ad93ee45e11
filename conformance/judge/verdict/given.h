// A call on inputs that a user chose, as a test of their own makes it.
#pragma once

#include "conformance/judge/verdict/gates.h"

namespace ulpine {

class GivenCase {
 public:
  /// Runs the oracle. Throws InputError if the operands do not fit the op, or if a true result is
  /// NaN or too large for the type: the gates pass over such an element, and a test must not.
  GivenCase(const Op& op, Call call, std::vector<Tensor> operands, const Profile& profile,
            Inputs inputs);

  const Case& testCase() const { return testCase_; }
  const Profile& profile() const { return profile_; }
  const Expectation& expectation() const { return expectation_; }

  /// `after` holds every operand after the call, in the op's order.
  Measurement judge(std::span<const Tensor> after) const {
    return ulpine::judge(testCase_, expectation_, after, profile_);
  }

 private:
  Case testCase_;
  Profile profile_;
  Expectation expectation_;
};

}  // namespace ulpine
