// The comparison of a kernel's outputs with the oracle's. No other code compares.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "conformance/cases/case.h"
#include "conformance/targets/devices/device.h"

namespace ulpine {

enum class Gate {
  bound,      ///< An error above H, or a value that is not finite.
  precision,  ///< Errors far above σ.
  exact,      ///< Any error where H = 0, or an integer that is not allowed.
  behaviour,  ///< A crash, a hang, a stray write or a changed input.
  claim       ///< The kernel's own promise is broken.
};

std::string_view nameOf(Gate gate);

struct Fault {
  Gate gate;
  /// "y[256]", or "the kernel" if no element is to blame.
  std::string where;
  /// "got NaN, expected 1 ± 24 ULP"
  std::string what;
};

struct Measurement {
  /// The largest error, in ULPs of the storage type at the element's scale.
  double maxUlp = 0;
  /// h: the largest error as a share of its bound.
  double ofBound = 0;
  /// R: the root mean square of e/σ, if the precision gate applied.
  std::optional<double> ofTypical;
  /// The elements whose bound is tight enough to exclude something.
  std::size_t evidence = 0;
  /// The worst one.
  std::optional<Fault> fault;
  /// The elements that were too close to a limit for binary64, and were measured in MPFR.
  std::size_t closeCalls = 0;
};

/// Applies every gate that needs only the outputs. `after` holds the operands after the call, in
/// the op's order; those that the op only reads are not looked at. `expectation` is the op's own:
/// where an error is too close to a limit for its values to call, the op's MPFR form decides.
Measurement judge(const Case& testCase, const Expectation& expectation,
                  std::span<const Tensor> after, const Profile& profile, const Claim& claim = {});

/// The same gates under `ieee`, against values that are not the op's, such as a wrong formula's.
Measurement judgeByRival(const Case& testCase, const Expectation& rival,
                         std::span<const Tensor> after, const Claim& claim = {});

/// The first gate as an interval, for those who apply it without ulpine; nothing if the element is
/// not judged. It is a little wider than the gate where a 16-bit result may be flushed or lies just
/// above a power of two.
std::optional<std::pair<double, double>> acceptedRange(const Estimate& estimate, Type type,
                                                       const Profile& profile);

/// Like std::max, but a NaN stays.
inline double worse(double a, double b) { return a != a || b <= a ? a : b; }

}  // namespace ulpine
