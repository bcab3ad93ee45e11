// Measures again, in MPFR, the few errors that lie too close to a limit for binary64 to call.
#pragma once

#include <algorithm>
#include <functional>
#include <mutex>

#include "conformance/cases/case.h"
#include "conformance/oracle/oracle.h"

namespace ulpine {

/// Whether the oracle's own error could put `error` on the other side of `limit`, for an element
/// whose H is `bound`. Never where H = 0, since the oracle is exact there.
inline bool tooClose(double error, double limit, double bound) {
  return error > limit * (1 - doubtOfBound) && bound > 0 &&
         error < limit + doubtOfBound * std::max(limit, bound);
}

/// For one floating output of one case. It costs nothing until it is asked.
class Referee {
 public:
  /// `output` counts the operands that the op writes.
  Referee(const Case& testCase, std::size_t output, const Profile& profile)
      : testCase_(testCase), output_(output), profile_(profile) {}

  /// |`from` − the element's true value|, rounded once. Where the element has no real value, or a
  /// step of its formula overflows MPFR, it gives `otherwise` back. Any thread may ask.
  double distance(std::size_t element, double from, double otherwise);

  /// How often it was asked.
  std::size_t calls() const { return calls_; }

 private:
  const Case& testCase_;
  std::size_t output_;
  Profile profile_;
  std::mutex mutex_;
  std::function<double(std::size_t, double)> difference_;
  std::size_t calls_ = 0;
};

}  // namespace ulpine
