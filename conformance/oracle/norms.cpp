#include "conformance/oracle/norms.h"

#include <algorithm>

#include "conformance/oracle/sums.h"
#include "reference/math/functions.h"

namespace ulpine {

NormError::NormError(std::span<const double> x, Divisor divisor, double eps,
                     const Profile& profile) {
  Terms terms{.whole = false};
  double lost = 0;
  for (const double value : x) {
    terms.add(value * value);
    if (value != 0) lost += underflow(value * value);
  }
  squares = terms.sum;
  double rest = profile.root() + 2 * profile.division() + 2 * profile.rounding();
  if (divisor == Divisor::shifted) terms.add(eps);
  if (divisor == Divisor::rms) {
    terms.add(double(x.size()) * eps);
    terms.count = double(x.size()) + 1;  // A running mean rounds at zeros too.
    rest += profile.division() / 2 + profile.rounding();
  }
  const double whole = divisor == Divisor::floored ? std::max(squares, eps * eps) : terms.sum;
  const Estimate sum = estimateSum(terms, profile, 2 * profile.multiplicand());
  const double share = (sum.bound + lost) / whole;
  if (share >= 1) return;
  // −log √(1 − share) is at most the first term.
  worst = reference::math::expm1(share / (2 - 2 * share) + rest);
  typical = (sum.typical / whole + profile.root() + profile.division()) / 2;
}

Expected estimateNormalised(std::span<const double> x, std::span<const double> y, std::size_t cols,
                            Divisor divisor, double eps, const Profile& profile) {
  Expected out{std::vector<Estimate>(x.size()), cols};
  for (std::size_t first = 0; first < x.size(); first += cols) {
    const NormError error(x.subspan(first, cols), divisor, eps, profile);
    if (error.worst == infinity) continue;
    for (std::size_t at = first; at < first + cols; ++at) {
      const double size = std::abs(y[at]), floor = underflow(size);
      out.elements[at] = {y[at], size * error.worst + floor, 0, size * error.typical + floor};
    }
  }
  return out;
}

}  // namespace ulpine
