// The bound that rope, rope_half and rope_bwd share.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "conformance/cases/case.h"
#include "reference/math/rope.h"

namespace ulpine {

/// Which elements of a head rotate together: (2j, 2j + 1), or (j, j + dim/2).
enum class Pairs { adjacent, halves };

reference::math::RopeShape ropeShapeOf(const Case& subject);

/// The errors of `rotated`, the oracle's rotation of the first operand in either direction,
/// once it is added to `old`, if that is given.
std::vector<Estimate> estimateRotation(const Case& subject, std::span<const double> rotated,
                                       Pairs pairs, const Profile& profile,
                                       std::span<const double> old = {});

inline constexpr std::string_view rotationBound = "10 ULP of its scale";
inline constexpr std::string_view rotationDerivation =
    R"(An output is a·cos θ ± b·sin θ, where b is a's partner and θ = (position + offset)·freq. Formed in
f32, as one product or as the sum of the position's and the offset's, θ is off by 2uθ. Where the
frequency has so few bits that all such products are exact, only the low part of a two-part 2π
rounds, which is 2⁻⁸ of that: so a sine that is careless at large angles fails there. An angle
reduced to one turn may meet three more roundings:

    Δ = 2uθ·(1 or 2⁻⁸) + 3u·min(θ, 2π).

The cosine is then off by Δ|sin θ| + Δ²/2 and its own 4 ULP, and the sine likewise. Each term meets
a product and a sum. Leaving out Δ²,

    H = Δ(|a sin θ| + |b cos θ|) + 10u(|a cos θ| + |b sin θ|).

Errors are counted in ULPs of the scale Δ/2u·(|a sin θ| + |b cos θ|) + |a cos θ| + |b sin θ|.
rope_bwd may add the two terms to dx in turn, for u(|dx| + |terms|) + u|result| more.

Under vulkan and wgsl the sine's own error is 2⁻¹¹, and that is promised only within ±π. Beyond, the
device reduces θ in f32, with a rounded constant and a product that it may truncate. That adds 3uθ to
Δ in H, though not in the scale.)";

}  // namespace ulpine
