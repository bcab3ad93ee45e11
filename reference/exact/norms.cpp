#include "reference/exact/norms.h"

#include <algorithm>

#include "reference/exact/products.h"

namespace ulpine::reference::exact {
namespace {

Real dot(const Values& a, const Values& b, Index cols) {
  return total(cols, [&](Index c) { return a(c) * b(c); });
}

/// Each row over `divisorOf` its sum of squares.
Values divided(const Values& x, Index cols, const std::function<Real(const Real&)>& divisorOf) {
  return byRows(cols, [=](Index r) {
    const Values row = stored(cols, slice(x, r * cols));
    return [row, divisor = divisorOf(dot(row, row, cols))](Index c) { return row(c) / divisor; };
  });
}

}  // namespace

bool withinEps(const Values& x, Index cols, const Real& eps) {
  return !(eps * eps < dot(x, x, cols));
}

Values l2Norm(const Values& x, Index cols, const Real& eps) {
  return divided(x, cols, [=](const Real& squares) { return std::max(sqrt(squares), eps); });
}

Values l2NormBwd(const Values& x, const Values& dy, Index cols, const Real& eps) {
  return byRows(cols, [=](Index r) -> Values {
    const Values row = slice(x, r * cols), up = slice(dy, r * cols);
    if (withinEps(row, cols, eps)) return [=](Index c) { return up(c) / eps; };
    const Real squares = dot(row, row, cols), along = dot(row, up, cols), norm = sqrt(squares);
    return [=](Index c) { return (up(c) - row(c) * along / squares) / norm; };
  });
}

Values l2NormRsqrt(const Values& x, Index cols, const Real& eps) {
  return divided(x, cols, [=](const Real& squares) { return sqrt(squares + eps); });
}

Values rmsNorm(const Values& x, const Values& gain, Index cols, const Real& eps) {
  const Values z =
      divided(x, cols, [=](const Real& squares) { return sqrt(squares / double(cols) + eps); });
  return [=](Index e) { return z(e) * gain(e % cols); };
}

Values layerNorm(const Values& x, const Values& gain, const Values& bias, Index cols,
                 const Real& eps) {
  const Values centred = byRows(cols, [=](Index r) {
    const Values row = slice(x, r * cols);
    return [row, mean = total(cols, row) / double(cols)](Index c) { return row(c) - mean; };
  });
  return addBias(rmsNorm(centred, gain, cols, eps), bias, cols);
}

}  // namespace ulpine::reference::exact
