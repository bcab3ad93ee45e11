#include "conformance/oracle/rotation.h"

#include <algorithm>
#include <bit>
#include <numbers>

#include "conformance/oracle/activations.h"
#include "reference/math/trigonometry.h"

namespace ulpine {
namespace {

/// Whether the f32 product of `frequency` with every whole number up to `position` is exact.
bool anglesAreExact(std::size_t position, double frequency) {
  constexpr std::uint32_t hiddenBit = 1 << 23;
  const std::uint32_t significand =
      std::bit_cast<std::uint32_t>(float(frequency)) % hiddenBit + hiddenBit;
  return double(significand >> std::countr_zero(significand)) * double(position) <= 0x1p24;
}

/// The magnitude of a sine or cosine, and the worst error of a term per unit of its other factor.
struct Coefficient {
  double size, error;
};

struct Turn {
  Coefficient cos, sin;
  double reach;  ///< Δ/2u: the angle whose ULP the angle's error is.
};

Turn turnAt(std::size_t position, double frequency, const Profile& profile) {
  const double angle = double(position) * std::abs(frequency), rounding = profile.rounding();
  const double forming = 2 * angle * (anglesAreExact(position, frequency) ? 0x1p-8 : 1);
  const double shift = rounding * (forming + 3 * std::min(angle, 2 * std::numbers::pi));
  const double reduced = shift + profile.reduction(angle + shift);
  const auto coefficient = [&](double value, double slope) {
    const double moved = reduced * (std::abs(slope) + reduced / 2), most = std::abs(value) + moved;
    const double error = moved + profile.sinCos(most);
    return Coefficient{std::abs(value), error + 2 * rounding * (most + error) + underflow(value)};
  };
  const auto [sin, cos] = reference::math::sinCos(angle);
  return {coefficient(cos, sin), coefficient(sin, cos), shift / (2 * rounding)};
}

}  // namespace

reference::math::RopeShape ropeShapeOf(const Case& subject) {
  return {subject.size("t"), subject.size("heads"), subject.size("offset")};
}

std::vector<Estimate> estimateRotation(const Case& subject, std::span<const double> rotated,
                                       Pairs pairs, const Profile& profile,
                                       std::span<const double> old) {
  const auto x = subject.operands.front().values(), freqs = subject.values("freqs");
  const auto [t, heads, offset] = ropeShapeOf(subject);
  const std::size_t dim = 2 * freqs.size(), width = heads * dim;
  const std::size_t stride = pairs == Pairs::adjacent ? 2 : 1;
  const std::size_t gap = pairs == Pairs::adjacent ? 1 : freqs.size();
  std::vector<Estimate> out(x.size());
  const auto estimate = [&](std::size_t own, std::size_t partner, const Turn& turn) {
    const double a = std::abs(x[own]), b = std::abs(x[partner]), y = rotated[own];
    Estimate element{y, a * turn.cos.error + b * turn.sin.error + underflow(y),
                     a * turn.cos.size + b * turn.sin.size};
    if (!old.empty()) element = estimateAddedInParts(old[own], element, profile);
    element.scale += turn.reach * (a * turn.sin.size + b * turn.cos.size);
    return element;
  };
  for (std::size_t row = 0; row * width < x.size(); ++row) {
    for (std::size_t j = 0; j < freqs.size(); ++j) {
      const Turn turn = turnAt(row % t + offset, freqs[j], profile);
      for (std::size_t e = row * width + j * stride; e < (row + 1) * width; e += dim) {
        out[e] = estimate(e, e + gap, turn);
        out[e + gap] = estimate(e + gap, e, turn);
      }
    }
  }
  return out;
}

}  // namespace ulpine
