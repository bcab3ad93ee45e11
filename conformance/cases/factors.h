// The one factor of scale and axpy.
#pragma once

#include "conformance/cases/draft.h"

namespace ulpine {

/// A factor that invites a shortcut (0, ±1, nearly 1, a power of two, a whole number), or one of
/// any magnitude in the domain.
inline double tellingFactor(Draft& draft) {
  Random& random = draft.random;
  const double step = 0x1p-23 * double(1 + random.below(8));
  const double nearlyOne = 1 + random.sign() * step;
  const double magnitude =
      random.oneOf({0, 1, nearlyOne, random.powerOfTwo(-14, 14), double(random.below(300)),
                    random.logUniform(draft.domain.smallest, draft.domain.largest)});
  return magnitude == 0 ? 0 : random.sign() * magnitude;
}

}  // namespace ulpine
