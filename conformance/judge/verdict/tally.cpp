#include "conformance/judge/verdict/tally.h"

#include "conformance/judge/verdict/gates.h"

namespace ulpine {
namespace {

/// A limit of a few allowances for underflow, which still excludes any product of two inputs.
constexpr double asGoodAsExact = 0x1p-90;
/// A value this far below its limit is what binary64 has left of a zero.
constexpr double asGoodAsZero = 0x1p-20;
constexpr double f32Normal = std::numeric_limits<float>::min();

class ElementJudge {
 public:
  ElementJudge(const Criteria& criteria, Tally& tally)
      : criteria_(criteria), allowance_(criteria.type, criteria.profile), tally_(tally) {}

  [[gnu::always_inline]] void operator()(std::size_t at, const Estimate& estimate, double got) {
    const double y = estimate.value, size = std::abs(y), limit = estimate.limit();
    double from = got;
    const bool ordinary = size <= allowance_.largest && limit < infinity &&
                          std::abs(got) < infinity && (got != 0 || size == 0) && !criteria_.special;
    if (!ordinary && isSettledAtAnEdge(at, estimate, from)) [[unlikely]]
      return;

    const double rounding = allowance_.roundingOf(estimate, got);
    double error = std::abs(from - y);
    if (mayBeInDoubt(estimate, error - rounding)) [[unlikely]]
      error = refereed(at, estimate, from, rounding);
    const double excess = error <= rounding ? 0 : error - rounding;  // NaN stays NaN.
    if (isClaimed(y)) tally_.ofClaim.offer(excess, claimedError(y), at, estimate);
    if (got == 0 && size != 0 && size < negligible && !criteria_.special)
      return;  // Excused, but not by a claim.

    tally_.ofBound.offer(excess, estimate.bound, at, estimate);
    if (excess <= limit) [[likely]] {
      tally_.within.offer(excess, limit, at, estimate);
    } else {
      countBeyond(at, estimate, excess);
    }
    const double scale = std::max(size, estimate.scale);
    tally_.evidence += limit < scale || limit <= asGoodAsExact;
    if ((limit < scale || !(excess <= limit)) && !(error <= tally_.maxUlp * allowance_.ulp(scale)))
      tally_.maxUlp = worse(tally_.maxUlp, error / allowance_.ulp(scale));
    if (size >= leastSeen_ && size > asGoodAsZero * limit)
      countNonZero(estimate, got, limit + rounding);
    if (criteria_.samples && estimate.typical > 0) {
      sample(estimate, excess);
      tally_.ofTypical.offer(excess, estimate.typical, at, estimate);
    }
  }

  /// Counts four elements that change nothing but counts and sums: none is at an edge, blind or in
  /// doubt, and none sets a record. Otherwise it does nothing, and gives false.
  bool countPlain(const Estimate* estimates, const double* results) {
    if (criteria_.special || criteria_.doubtsAll) return false;
    const auto [y, bound, ownScale, typical] = membersOf(estimates, 1);
    const Lanes got = lanesFrom(results), size = real::abs(y), limit = limitOf(bound, typical);
    const Lanes rounding = allowance_.roundingOf(size + limit, got), radius = limit + rounding;
    const Lanes error = real::abs(got - y), excess = error <= rounding ? Lanes() : error - rounding;
    const LaneMask isInside = (size <= allowance_.largest) & (size >= leastSeen_) & (got != 0);
    const LaneMask isClear = (radius < size) & (excess <= (1 - doubtOfBound) * limit);
    LaneMask setsNoRecord = (excess <= tally_.ofBound.share * bound) &
                            (excess <= tally_.within.share * limit) &
                            (error <= tally_.maxUlp * allowance_.ulp(real::max(size, ownScale))) &
                            ((radius >= tally_.resolution * size) | (bound == 0));
    // A claim that is met exactly, as half an ULP often is, may be in doubt.
    if (criteria_.claim.maxUlp > 0)
      setsNoRecord &= excess <= std::min(tally_.ofClaim.share, 1 - doubtOfBound) * claimedError(y);
    if (criteria_.samples)
      setsNoRecord &= (typical > 0) & (excess <= tally_.ofTypical.share * typical);
    if (!inEveryLane(isInside & isClear & setsNoRecord)) return false;
    tally_.evidence += laneCount;
    tally_.nonZero += laneCount;
    for (int lane = 0; lane < laneCount && (watchesTruncation_ || criteria_.samples); ++lane) {
      watchTruncation(estimates[lane], results[lane]);
      if (criteria_.samples) sample(estimates[lane], excess[lane]);
    }
    return true;
  }

 private:
  void sample(const Estimate& estimate, double excess) {
    const double inverse = 1 / estimate.typical, size = std::abs(estimate.value);
    tally_.squares += excess * inverse * excess * inverse;
    tally_.valueSquares += size * inverse * size * inverse;
    ++tally_.sampled;
  }

  void watchTruncation(const Estimate& estimate, double got) {
    if (watchesTruncation_ && estimate.bound > 0)
      tally_.truncations.add(estimate.value, got, allowance_.ulp(estimate.value));
  }

  bool isClaimed(double y) const { return criteria_.claim.maxUlp > 0 && std::abs(y) >= f32Normal; }
  template <class Real>
  Real claimedError(Real y) const {
    return criteria_.claim.maxUlp * 0x1p-23 * binadeOf(y, f32Normal);
  }

  void countNonZero(const Estimate& estimate, double got, double radius) {
    const double size = std::abs(estimate.value);
    ++tally_.nonZero;
    tally_.blind += radius >= size;
    if (radius < tally_.resolution * size && estimate.bound > 0) tally_.resolution = radius / size;
    watchTruncation(estimate, got);
  }

  void countBeyond(std::size_t at, const Estimate& estimate, double excess) {
    tally_.beyond.offer(excess, estimate.limit(), at, estimate);
    tally_.firstBeyond = std::min(tally_.firstBeyond, at);
    tally_.lastBeyond = std::max(tally_.lastBeyond, at);
    if (criteria_.onExcess) criteria_.onExcess(at);
  }

  /// For an element with no limit, an infinity, a NaN or a zero. If it gives false, the error is
  /// that of `got`, which a flushed zero moves to the edge of the normal numbers.
  bool isSettledAtAnEdge(std::size_t at, const Estimate& estimate, double& got) {
    const double y = estimate.value, size = std::abs(y);
    if (criteria_.special && isSettledByIeee(at, estimate, got)) return true;
    if (std::isinf(y) && estimate.bound == 0) return countExact(at, estimate, got == y);
    if (!(size <= allowance_.largest) && !tally_.outside) tally_.outside = {0, at, estimate};
    if (size > allowance_.largest) return true;
    if (!estimate.judged()) {
      const bool matters = size >= leastSeen_;
      tally_.unbounded += matters, tally_.nonZero += matters, tally_.blind += matters;
      return true;
    }
    if (std::isinf(got)) return mayReach(at, estimate, got);
    if (got != 0 || size == 0 || criteria_.special || !allowance_.mayFlush(estimate)) return false;
    got = std::copysign(allowance_.smallestNormal, y);
    return size < allowance_.smallestNormal;
  }

  /// Outside the domain IEEE 754's answers are expected. False if the bound should decide.
  bool isSettledByIeee(std::size_t at, const Estimate& estimate, double got) {
    const double y = estimate.value, stored = formatOf(criteria_.type).round(y);
    if (std::isnan(y)) return countExact(at, estimate, std::isnan(got));
    if (std::isinf(y) || (std::isinf(stored) && std::abs(y) - estimate.bound > allowance_.largest))
      return countExact(at, estimate, got == stored);
    if (y == 0 && got == 0) return countExact(at, estimate, std::signbit(y) == std::signbit(got));
    if (got == 0 && std::abs(y) >= std::max(estimate.scale / 4, 4 * allowance_.ulp(0.0)))
      return countExact(at, estimate, false);
    return std::isnan(estimate.bound) &&
           countExact(at, estimate, std::abs(got - y) <= 4 * allowance_.ulp(y));
  }

  bool countExact(std::size_t at, const Estimate& estimate, bool right) {
    ++tally_.evidence;
    if (right) return true;
    tally_.ofBound.merge({infinity, at, estimate});
    tally_.maxUlp = worse(tally_.maxUlp, infinity);
    if (criteria_.onExcess) criteria_.onExcess(at);
    return true;
  }

  /// `mayOverflow`, for a value that fits the type.
  bool mayReach(std::size_t at, const Estimate& estimate, double infinite) const {
    const double edge = std::copysign(allowance_.largest, infinite),
                 gap = std::abs(edge - estimate.value);
    return criteria_.referee && tooClose(gap, estimate.limit(), estimate.limit())
               ? criteria_.referee->distance(at, edge, gap) < estimate.limit()
               : allowance_.mayOverflow(estimate, infinite);
  }

  /// Cheap, and true wherever `refereed` would ask.
  bool mayBeInDoubt(const Estimate& estimate, double excess) const {
    return excess > (1 - doubtOfBound) * estimate.limit() || criteria_.doubtsAll ||
           (isClaimed(estimate.value) &&
            excess > (1 - doubtOfBound) * claimedError(estimate.value));
  }

  /// The error of `from`, in MPFR if the oracle's own could decide a gate that no earlier element
  /// has failed.
  double refereed(std::size_t at, const Estimate& estimate, double from, double rounding) const {
    const double error = std::abs(from - estimate.value), excess = error - rounding,
                 claimed = claimedError(estimate.value);
    if (!criteria_.referee || !(tally_.ofBound.share <= 1) || !(estimate.bound > 0)) return error;
    const bool nearSigmas =
        criteria_.samples &&
        std::abs(excess - workingSigmas * estimate.typical) < doubtOfTypical * estimate.typical;
    // One operation on f32 numbers often ties, and does so in binary64 only if it truly does.
    const bool ties = excess == claimed && estimate.bound <= u * std::abs(estimate.value);
    const bool nearClaim = isClaimed(estimate.value) && tally_.ofClaim.share <= 1 && !ties &&
                           tooClose(excess, claimed, estimate.limit());
    const bool inDoubt = criteria_.doubtsAll || tooClose(excess, estimate.bound, estimate.bound) ||
                         nearSigmas || nearClaim;
    if (!inDoubt) return error;
    // A curve that saturates can magnify binary64's own error to the size of H. That H was drawn
    // around binary64's value, and says nothing of the distance from the true one.
    const double distance = criteria_.referee->distance(at, from, error);
    const bool isMagnified = distance > error + doubtOfBound * estimate.bound;
    return isMagnified && !criteria_.doubtsAll ? error : distance;
  }

  const Criteria& criteria_;
  const Allowance allowance_;
  Tally& tally_;
  /// A smaller result may be flushed, so it counts as a zero.
  const double leastSeen_ = std::max(allowance_.smallestNormal, asGoodAsExact);
  const bool watchesTruncation_ = allowance_.storageUlps == 0.5 && criteria_.narrowSteps;
};

void tallyInteger(std::size_t at, const Estimate& estimate, double got, const Criteria& criteria,
                  Tally& tally) {
  if (std::isnan(estimate.value) && !tally.outside) tally.outside = {0, at, estimate};
  if (!estimate.judged()) return;
  ++tally.evidence;
  if (std::abs(got - estimate.value) <= estimate.bound) return;
  tally.ofBound.merge({infinity, at, estimate});
  tally.maxUlp = infinity;
  if (criteria.onExcess) criteria.onExcess(at);
}

}  // namespace

void Record::merge(const Record& other) {
  const bool same = other.share == share || (std::isnan(other.share) && std::isnan(share));
  if (same ? other.element < element : !(other.share <= share) && !std::isnan(share)) *this = other;
}

void Truncations::add(double value, double got, double ulp) {
  constexpr double slack = 1.0 / 64;  // For the error of the f32 result.
  const double lost = (value < 0 ? got - value : value - got) / ulp;
  const double steps = std::abs(value) / ulp, fraction = steps - std::floor(steps);
  // A result that the type holds, or nearly, says nothing.
  if (fraction < 4 * slack || fraction > 1 - 4 * slack) return;
  const std::size_t part =
      (2 * (std::bit_cast<std::uint64_t>(value) >> 48) + (fraction > 0.5)) % all.size();
  ++all[part];
  truncated[part] += lost >= -slack && lost <= 1 + slack;
}

void Truncations::merge(const Truncations& other) {
  for (std::size_t part = 0; part < all.size(); ++part) {
    all[part] += other.all[part];
    truncated[part] += other.truncated[part];
  }
}

bool Truncations::areTheRule() const {
  constexpr std::size_t fewestInAHalf = 8, fewestParts = 14;
  double parts = 0, shares = 0;
  // Results below a midpoint are truncated by rounding to nearest too, and those above it by any
  // factor that is a little too small. Only truncation does both.
  for (std::size_t below = 0; below < all.size(); below += 2) {
    if (std::min(all[below], all[below + 1]) < fewestInAHalf) continue;
    parts += 1;
    for (const std::size_t half : {below, below + 1})
      shares += double(truncated[half]) / double(all[half]) / 2;
  }
  return parts >= fewestParts && shares >= 0.985 * parts;
}

Tally::Tally(const Piece& piece, const Tensor& got, const Criteria& criteria) {
  const bool floating = isFloating(got.type());
  Tally tally;  // A local one can live in registers.
  std::optional<ElementJudge> judge;
  if (floating) judge.emplace(criteria, tally);
  std::array<double, 512> values;
  const Estimate* estimate = piece.estimates.data();
  for (const auto& [first, step, count] : piece.runs) {
    for (std::size_t done = 0; done < count; done += values.size()) {
      const std::size_t start = first + done * step, length = std::min(values.size(), count - done);
      got.read(start, step, std::span(values).first(length));
      if (floating) {
        inLanes(
            std::ptrdiff_t(length),
            [&](std::ptrdiff_t i) { return judge->countPlain(estimate + i, &values[i]); },
            [&](std::ptrdiff_t i) { (*judge)(start + i * step, estimate[i], values[i]); });
      }
      for (std::size_t i = 0; i < length && !floating; ++i)
        tallyInteger(start + i * step, estimate[i], values[i], criteria, tally);
      estimate += length;
    }
  }
  *this = tally;
}

void Tally::merge(const Tally& other) {
  for (const auto record :
       {&Tally::ofBound, &Tally::ofTypical, &Tally::ofClaim, &Tally::within, &Tally::beyond})
    (this->*record).merge(other.*record);
  for (const auto count :
       {&Tally::sampled, &Tally::evidence, &Tally::nonZero, &Tally::blind, &Tally::unbounded})
    this->*count += other.*count;
  firstBeyond = std::min(firstBeyond, other.firstBeyond);
  lastBeyond = std::max(lastBeyond, other.lastBeyond);
  maxUlp = worse(maxUlp, other.maxUlp);
  squares += other.squares;
  valueSquares += other.valueSquares;
  resolution = std::min(resolution, other.resolution);
  if (other.outside && (!outside || other.outside->element < outside->element))
    outside = other.outside;
  truncations.merge(other.truncations);
}

}  // namespace ulpine
