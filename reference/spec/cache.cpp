#include "reference/spec/cache.h"

#include <algorithm>
#include <cmath>

#include "reference/spec/linear.h"
#include "reference/spec/model.h"
#include "reference/spec/rows.h"

namespace ulpine::reference {
namespace {

Index blockSize(Index layers, Index d) { return (2 * layers + 1) * d; }
Index keyStart(Index l, Index d) { return (2 * l + 1) * d; }
Index valueStart(Index l, Index d) { return (2 * l + 2) * d; }

}  // namespace

Array embedBlock(const Array& wte, const Array& wpe, Index token, Index p, Index d, Index bsize) {
  return build(bsize,
               [&](Index e) { return e < d ? at(wte, token * d + e) + at(wpe, p * d + e) : 0.0; });
}

Array firstRow(const Array& s, Index d) {
  return build(d, [&](Index c) { return at(s, c); });
}

Array lastHidden(const Array& cache, Index d, Index bsize) {
  return build(d, [&](Index c) { return at(cache, cache.size() - bsize + c); });
}

Array stepScores(const Array& q, const Array& k, const Array& cache, Index l, Index p, Index nh,
                 Index dh, Index bsize, double scale) {
  return build(nh * (p + 1), [&](Index e) {
    const Index head = e / (p + 1) * dh, j = e % (p + 1);
    const Index key = j < p ? j * bsize + keyStart(l, nh * dh) + head : head;
    return stridedDot(dh, q, head, 1, j < p ? cache : k, key, 1) * scale;
  });
}

Array stepMix(const Array& pw, const Array& v, const Array& cache, Index l, Index p, Index nh,
              Index dh, Index bsize) {
  return build(nh * dh, [&](Index c) {
    return sum(p + 1, [&](Index j) {
      const double value = j < p ? at(cache, j * bsize + valueStart(l, nh * dh) + c) : at(v, c);
      return at(pw, c / dh * (p + 1) + j) * value;
    });
  });
}

Array writeBlock(const Array& s, const Array& x, const Array& k, const Array& v, Index l, Index d) {
  return build(s.size(), [&](Index e) {
    if (e < d) return at(x, e);
    if (e < keyStart(l, d)) return s[e];
    if (e < valueStart(l, d)) return at(k, e - keyStart(l, d));
    if (e < keyStart(l + 1, d)) return at(v, e - valueStart(l, d));
    return s[e];
  });
}

Array appendBlock(const Array& cache, const Array& s) {
  Array joined = cache;
  joined.insert(joined.end(), s.begin(), s.end());
  return joined;
}

Array layerStep(const Array& s, const Array& cache, const Array& g1, const Array& b1,
                const Array& wq, const Array& bq, const Array& wk, const Array& bk, const Array& wv,
                const Array& bv, const Array& wo, const Array& bo, const Array& g2, const Array& b2,
                const Array& wfc, const Array& bfc, const Array& wproj, const Array& bproj, Index l,
                Index p, Index nh, Index dh, Index f, Index bsize, double eps) {
  const Index d = nh * dh;
  const Array x = firstRow(s, d);
  const Array h1 = layerNormRows(x, g1, b1, l, 1, d, eps);
  const Array q = linear(h1, wq, bq, l, 1, d, d);
  const Array k = linear(h1, wk, bk, l, 1, d, d);
  const Array v = linear(h1, wv, bv, l, 1, d, d);
  const Array sc = stepScores(q, k, cache, l, p, nh, dh, bsize, 1.0 / std::sqrt(double(dh)));
  const Array o = stepMix(stepSoftmax(sc, nh, p + 1), v, cache, l, p, nh, dh, bsize);
  const Array r = add(x, linear(o, wo, bo, l, 1, d, d));
  const Array h2 = layerNormRows(r, g2, b2, l, 1, d, eps);
  return writeBlock(s, add(r, mlp(h2, wfc, bfc, wproj, bproj, l, 1, d, f)), k, v, l, d);
}

Array step(const Array& cache, const Array& wte, const Array& wpe, const Array& g1, const Array& b1,
           const Array& wq, const Array& bq, const Array& wk, const Array& bk, const Array& wv,
           const Array& bv, const Array& wo, const Array& bo, const Array& g2, const Array& b2,
           const Array& wfc, const Array& bfc, const Array& wproj, const Array& bproj, Index token,
           Index layers, Index nh, Index dh, Index f, double eps) {
  const Index d = nh * dh, bsize = blockSize(layers, d);
  const Index p = cache.size() / std::max<Index>(bsize, 1);
  const Array start = embedBlock(wte, wpe, token, p, d, bsize);
  const Array finished = loop(layers, start, [&](Index l, const Array& s) {
    return layerStep(s, cache, g1, b1, wq, bq, wk, bk, wv, bv, wo, bo, g2, b2, wfc, bfc, wproj,
                     bproj, l, p, nh, dh, f, bsize, eps);
  });
  return appendBlock(cache, finished);
}

Array scores(const Array& cache, const Array& wte, const Array& gf, const Array& bf, Index layers,
             Index nh, Index dh, Index vocab, double eps) {
  const Index d = nh * dh;
  const Array x = lastHidden(cache, d, blockSize(layers, d));
  return matMulT(layerNormRows(x, gf, bf, 0, 1, d, eps), wte, 1, d, vocab);
}

}  // namespace ulpine::reference
