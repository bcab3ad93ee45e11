// The comparison of a kernel's outputs with the oracle's. No other code compares.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "conformance/cases/case.h"
#include "conformance/judge/verdict/allowance.h"
#include "conformance/targets/devices/device.h"

namespace ulpine {

enum class Gate {
  bound,      ///< An error above H, or a value that is not finite.
  precision,  ///< Errors that together are far above σ, or all towards zero.
  exact,      ///< Any error where H = 0, or an integer that is not allowed.
  behaviour,  ///< A crash, a hang, a stray write or a changed input.
  claim,      ///< The kernel's own promise is broken.
  working     ///< An error within H, but above the working limit, which is statistical.
};

std::string_view nameOf(Gate gate);

struct Fault {
  Gate gate;
  /// "y[256]", or "the kernel" if no element is to blame.
  std::string where;
  /// "got NaN, expected 1 ± 24 ULP"
  std::string what;
  /// The operand and the element that `where` names, if it does.
  std::optional<std::pair<std::size_t, std::size_t>> element;
  /// Set if a simulator saw it happen.
  std::optional<simulator::Finding> finding;
};

struct Measurement {
  /// The largest error, in ULPs of the storage type at the element's scale.
  double maxUlp = 0;
  /// h: the largest error as a share of its bound.
  double ofBound = 0;
  /// The same as a share of the working limit.
  double ofLimit = 0;
  /// R: the root mean square of e/σ, if the precision gate applied.
  std::optional<double> ofTypical;
  /// The elements whose bound is tight enough to exclude something.
  std::size_t evidence = 0;
  /// The worst one.
  std::optional<Fault> fault;
  /// The elements that were too close to a limit for binary64, and were measured in MPFR.
  std::size_t closeCalls = 0;
  /// The least relative error, put on all of an output, that would have failed; of the output for
  /// which that is largest. It is 0 where all is exact.
  double resolution = 0;
  /// An output in most of whose non-zero elements a zero would pass, if there is one.
  std::optional<std::size_t> blindOperand;
  /// The elements that have a value and no limit, and so were passed over.
  std::size_t unbounded = 0;
  /// The first element that has no value in its type, and was passed over too: "y[3] is inf".
  std::string outsideDomain;
};

/// Applies every gate that needs only the outputs. `after` holds the operands after the call, in
/// the op's order; those that the op only reads are not looked at. `expectation` is the op's own:
/// where an error is too close to a limit for its values to call, the op's MPFR form decides.
Measurement judge(const Case& testCase, const Expectation& expectation,
                  std::span<const Tensor> after, const Profile& profile, const Claim& claim = {});

/// The same with no expectation held, so that memory does not grow with the outputs.
Measurement judge(const Case& testCase, std::span<const Tensor> after, const Profile& profile,
                  const Claim& claim = {}, Oracle oracle = Oracle::binary64);

/// Whether `after` also passes without the roundings between steps that `profile` admits.
bool roundsOnce(const Case& testCase, std::span<const Tensor> after, Profile profile);

/// Tells `visit`, on any thread, of each element of one written operand that is past its limit.
void forEachWrongElement(const Case& testCase, std::size_t operand, const Tensor& got,
                         const Profile& profile,
                         const std::function<void(std::size_t element)>& visit);

/// The same gates under `ieee`, against values that are not the op's, such as a wrong formula's.
/// No drift is measured.
Measurement judgeByRival(const Case& testCase, const Expectation& rival,
                         std::span<const Tensor> after, const Claim& claim = {});

/// Like std::max, but a NaN stays.
inline double worse(double a, double b) { return a != a || b <= a ? a : b; }

}  // namespace ulpine
