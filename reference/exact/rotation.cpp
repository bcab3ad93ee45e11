#include "reference/exact/rotation.h"

namespace ulpine::reference::exact {

Values rotate(const Values& x, const Values& freqs, RotaryShape shape, Pairing pairing) {
  const bool halves = pairing == Pairing::halves;
  const Index gap = halves ? shape.dim / 2 : 1;
  return [=](Index e) {
    const Index c = e % shape.dim,
                position = e / (shape.heads * shape.dim) % shape.t + shape.offset;
    const Real angle = double(position) * freqs(halves ? c % gap : c / 2);
    return x(e) * cos(angle) + (c / gap % 2 == 0 ? -x(e + gap) : x(e - gap)) * sin(angle);
  };
}

}  // namespace ulpine::reference::exact
