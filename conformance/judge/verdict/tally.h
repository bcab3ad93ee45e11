// What the elements of one output show, gathered a piece at a time.
#pragma once

#include <array>
#include <functional>

#include "conformance/judge/verdict/allowance.h"
#include "conformance/judge/verdict/referee.h"
#include "conformance/targets/devices/device.h"

namespace ulpine {

/// The precision gate's limit on R, the root mean square of e/σ.
inline constexpr double mostRms = 2;

/// The element that uses the largest share of one limit. NaN is the largest of all.
struct Record {
  double share = 0;
  std::size_t element = 0;
  Estimate estimate;

  void offer(double excess, double limit, std::size_t at, const Estimate& of) {
    if (excess <= share * limit) [[likely]]
      return;
    const double candidate = excess == 0 && limit >= 0 ? 0 : excess / limit;
    if (!(candidate <= share) && !std::isnan(share)) *this = {candidate, at, of};
  }
  /// Of equal shares, the first element's stays.
  void merge(const Record& other);
};

/// Counts, by the leading bits of their significands, the results that lie where a store that
/// truncates would put them.
struct Truncations {
  std::array<std::size_t, 32> all{}, truncated{};

  void add(double value, double got, double ulp);
  void merge(const Truncations& other);
  /// Whether nearly all do, across a binade. Results that merely share one relative error do not,
  /// since that is twice as many ULPs at one end of it as at the other.
  bool areTheRule() const;
};

/// What all the pieces of one output are held to.
struct Criteria {
  Type type;
  Profile profile;
  Claim claim;
  bool special = false;
  /// Whether e/σ is gathered, for the precision gate.
  bool samples = false;
  /// Whether steps on the way may be rounded to 16 bits, so that H admits a truncated result.
  bool narrowSteps = false;
  /// For errors too close to a limit; for every error, if `doubtsAll`. It may be null.
  Referee* referee = nullptr;
  bool doubtsAll = false;
  /// Told of each element that is past its limit, on any thread. Optional.
  std::function<void(std::size_t element)> onExcess;
};

struct Tally {
  /// Shares of H, of σ and of the kernel's claim.
  Record ofBound, ofTypical, ofClaim;
  /// The share of the limit, among the elements that are within it and among the others.
  Record within, beyond;
  /// The least and the greatest of those others.
  std::size_t firstBeyond = SIZE_MAX, lastBeyond = 0;
  double maxUlp = 0;
  /// Of e/σ and of |y|/σ, over `sampled` elements.
  double squares = 0, valueSquares = 0;
  std::size_t sampled = 0;
  std::size_t evidence = 0;
  /// The results that are not zero, and those of them in whose place a zero would pass.
  std::size_t nonZero = 0, blind = 0;
  /// The least of limit/|y|, among those that are not exact.
  double resolution = infinity;
  /// The results that have a value and no limit, and the first that has no value in the type.
  std::size_t unbounded = 0;
  std::optional<Record> outside;
  Truncations truncations;

  Tally() = default;
  /// `got` is the whole output.
  Tally(const Piece& piece, const Tensor& got, const Criteria& criteria);

  void merge(const Tally& other);
};

}  // namespace ulpine
