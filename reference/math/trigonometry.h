// Sine and cosine to a few ULP, relative, at every finite angle, with no libm.
#pragma once

namespace ulpine::reference::math {

struct SinCos {
  double sin, cos;
};

SinCos sinCos(double angle);
inline double sin(double angle) { return sinCos(angle).sin; }
inline double cos(double angle) { return sinCos(angle).cos; }

}  // namespace ulpine::reference::math
