// Rotary position embedding, in either layout and either direction.
#pragma once

#include <cmath>

#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

struct Rotation {
  enum class Pairs { adjacent, halves };

  const float* freqs;
  Size batch, t, heads, dim, offset;
  Pairs pairs;
  /// Turns the other way and adds to the output, as the backward pass does.
  bool backward = false;

  /// Where pair `j` lies in a head.
  std::pair<Size, Size> pair(Size j) const {
    return pairs == Pairs::adjacent ? std::pair(2 * j, 2 * j + 1) : std::pair(j, j + dim / 2);
  }
};

/// Rotates every head at one position, as y = x·cosines + partners·sines.
class HeadRotator {
 public:
  HeadRotator(const Rotation& rotation, const Input& x, Output y)
      : rotation(rotation), x(x), before(y.input()), y(y) {
    for (Floats* row : {&cosines, &sines, &partners}) row->reserve(rotation.dim);
  }

  /// The angle is formed in binary64, where it is exact up to position 2²⁹. In f32 it would be off
  /// by 0.004 at position 131,072.
  void moveTo(Size position) {
    for (Size j = 0; j < rotation.dim / 2; ++j) {
      const double angle = double(position + rotation.offset) * rotation.freqs[j];
      const double cosine = std::cos(angle), sine = std::sin(angle);
      const auto [first, second] = rotation.pair(j);
      cosines.data()[first] = cosines.data()[second] = float(cosine);
      sines.data()[second] = float(rotation.backward ? -sine : sine);
      sines.data()[first] = -sines.data()[second];
    }
  }

  /// Rotates the head that begins at element `start`.
  void rotate(Size start) {
    const Size dim = rotation.dim;
    const float* head = x.read(start, dim);
    for (Size j = 0; j < dim / 2; ++j) {
      const auto [first, second] = rotation.pair(j);
      partners.data()[first] = head[second];
      partners.data()[second] = head[first];
    }
    const auto turn = [](Vec x, Vec cosine, Vec partner, Vec sine) HWY_ATTR {
      return hn::MulAdd(x, cosine, partner * sine);
    };
    y.write(start, dim, [&](float* to) HWY_ATTR {
      float* turned = rotation.backward ? partners.data() : to;
      transform(dim, turn, turned, head, cosines.data(), partners.data(), sines.data());
      if (rotation.backward) addRows(before.read(start, dim), turned, to, dim);
    });
  }

 private:
  Rotation rotation;
  Reader x, before;
  Writer y;
  Floats cosines, sines, partners;
};

inline void rotate(const Rotation& r, const Input& x, Output y) {
  constexpr Size angleCost = 64;
  parallelFor(r.t, (angleCost + 4 * r.batch * r.heads) * r.dim,
              [&](Size first, Size last) HWY_ATTR {
                HeadRotator rotator(r, x, y);
                for (Size position = first; position < last; ++position) {
                  rotator.moveTo(position);
                  for (Size b = 0; b < r.batch; ++b) {
                    for (Size h = 0; h < r.heads; ++h)
                      rotator.rotate(((b * r.t + position) * r.heads + h) * r.dim);
                  }
                }
              });
}

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
