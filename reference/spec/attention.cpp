#include "reference/spec/attention.h"

#include <cmath>

#include "reference/spec/elementary.h"
#include "reference/spec/linear.h"
#include "reference/spec/rows.h"

namespace ulpine::reference {

Array maskedScores(const Array& q, const Array& k, Index t, Index nh, Index dh, double scale) {
  const Index d = nh * dh;
  return build(t * nh * t, [&](Index e) {
    const Index i = e / (nh * t), head = e / t % nh * dh, j = e % t;
    return stridedDot(j <= i ? dh : 0, q, i * d + head, 1, k, j * d + head, 1) * scale;
  });
}

Array rowMax(const Array& x, Index t, Index nh) {
  return build(t * nh, [&](Index r) {
    return largest(r / nh + 1, [&](Index c) { return at(x, r * t + c); });
  });
}

Array rowSumExp(const Array& x, const Array& mx, Index t, Index nh) {
  return build(t * nh, [&](Index r) {
    return sum(r / nh + 1, [&](Index c) { return exp(at(x, r * t + c) - at(mx, r)); });
  });
}

Array softmaxRows(const Array& x, Index t, Index nh) {
  const Array mx = rowMax(x, t, nh);
  return softmaxApply(x, mx, rowSumExp(x, mx, t, nh), t * nh, t);
}

Array causalMatMul(const Array& p, const Array& v, Index t, Index nh, Index dh) {
  const Index d = nh * dh;
  return build(t * d, [&](Index e) {
    const Index i = e / d, c = e % d;
    return stridedDot(i + 1, p, (i * nh + c / dh) * t, 1, v, c, d);
  });
}

Array attention(const Array& x, const Array& wq, const Array& bq, const Array& wk, const Array& bk,
                const Array& wv, const Array& bv, const Array& wo, const Array& bo, Index l,
                Index t, Index nh, Index dh) {
  const Index d = nh * dh;
  const Array q = linear(x, wq, bq, l, t, d, d);
  const Array k = linear(x, wk, bk, l, t, d, d);
  const Array v = linear(x, wv, bv, l, t, d, d);
  const Array s = maskedScores(q, k, t, nh, dh, 1.0 / std::sqrt(double(dh)));
  const Array o = causalMatMul(softmaxRows(s, t, nh), v, t, nh, dh);
  return linear(o, wo, bo, l, t, d, d);
}

}  // namespace ulpine::reference
