#include "reference/spec/rows.h"

#include <cmath>

#include "reference/spec/elementary.h"

namespace ulpine::reference {

Array layerNorm(const Array& xs, const Array& g, const Array& b, double eps) {
  return layerNormRows(xs, g, b, 0, 1, xs.size(), eps);
}

Array rowMeans(const Array& x, Index t, Index d) {
  return build(
      t, [&](Index r) { return sum(d, [&](Index c) { return at(x, r * d + c); }) / double(d); });
}

Array rowInvStd(const Array& x, const Array& means, Index t, Index d, double eps) {
  return build(t, [&](Index r) {
    const double squares = sum(d, [&](Index c) {
      const double deviation = at(x, r * d + c) - at(means, r);
      return deviation * deviation;
    });
    return 1.0 / std::sqrt(squares / double(d) + eps);
  });
}

Array normalizeRows(const Array& x, const Array& means, const Array& invStd, const Array& g,
                    const Array& b, Index l, Index t, Index d) {
  return build(t * d, [&](Index e) {
    const Index r = e / d, c = l * d + e % d;
    return (at(x, e) - at(means, r)) * at(invStd, r) * at(g, c) + at(b, c);
  });
}

Array layerNormRows(const Array& x, const Array& g, const Array& b, Index l, Index t, Index d,
                    double eps) {
  const Array means = rowMeans(x, t, d);
  return normalizeRows(x, means, rowInvStd(x, means, t, d, eps), g, b, l, t, d);
}

Array softmax(const Array& xs) { return stepSoftmax(xs, 1, xs.size()); }

Array headMax(const Array& s, Index nh, Index w) {
  return build(nh, [&](Index h) { return largest(w, [&](Index c) { return at(s, h * w + c); }); });
}

Array headSumExp(const Array& s, const Array& mx, Index nh, Index w) {
  return build(nh, [&](Index h) {
    return sum(w, [&](Index c) { return exp(at(s, h * w + c) - at(mx, h)); });
  });
}

Array softmaxApply(const Array& x, const Array& mx, const Array& sums, Index t, Index w) {
  return build(t * w, [&](Index e) { return exp(at(x, e) - at(mx, e / w)) / at(sums, e / w); });
}

Array stepSoftmax(const Array& s, Index nh, Index w) {
  const Array mx = headMax(s, nh, w);
  return softmaxApply(s, mx, headSumExp(s, mx, nh, w), nh, w);
}

}  // namespace ulpine::reference
