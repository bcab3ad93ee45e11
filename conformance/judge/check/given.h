// A call on inputs that a user chose, as a test of their own makes it.
#pragma once

#include "conformance/judge/verdict/gates.h"

namespace ulpine {

class GivenCase {
 public:
  /// Throws InputError if the operands do not fit the op.
  GivenCase(const Op& op, Call call, std::vector<Tensor> operands, const Profile& profile,
            Inputs inputs);

  const Case& testCase() const { return testCase_; }
  const Profile& profile() const { return profile_; }

  // Each throws InputError if a true result is NaN or too large for its type: the gates pass over
  // such an element, and a test must not. `after` holds every operand after the call, in the op's
  // order.

  /// With drift, so that each limit is the working limit.
  Expectation expectation() const;
  Measurement measure(std::span<const Tensor> after) const;
  /// The same, but it also throws if the outputs pass blindly.
  Measurement judge(std::span<const Tensor> after) const;

  /// What may have led to `fault`, as a sentence; empty if nothing fits.
  std::string causeOf(const Fault& fault, std::span<const Tensor> after) const;

 private:
  [[noreturn]] void refuse(const std::string& why) const;

  Case testCase_;
  Profile profile_;
};

}  // namespace ulpine
