#include "reference/spec/model.h"

#include "reference/spec/attention.h"
#include "reference/spec/elementary.h"
#include "reference/spec/linear.h"
#include "reference/spec/rows.h"

namespace ulpine::reference {

Array mlp(const Array& x, const Array& wfc, const Array& bfc, const Array& wproj,
          const Array& bproj, Index l, Index t, Index d, Index f) {
  return linear(geluArray(linear(x, wfc, bfc, l, t, d, f)), wproj, bproj, l, t, f, d);
}

Array block(const Array& x, const Array& g1, const Array& b1, const Array& wq, const Array& bq,
            const Array& wk, const Array& bk, const Array& wv, const Array& bv, const Array& wo,
            const Array& bo, const Array& g2, const Array& b2, const Array& wfc, const Array& bfc,
            const Array& wproj, const Array& bproj, Index l, Index t, Index nh, Index dh, Index f,
            double eps) {
  const Index d = nh * dh;
  const Array h1 = layerNormRows(x, g1, b1, l, t, d, eps);
  const Array r = add(x, attention(h1, wq, bq, wk, bk, wv, bv, wo, bo, l, t, nh, dh));
  const Array h2 = layerNormRows(r, g2, b2, l, t, d, eps);
  return add(r, mlp(h2, wfc, bfc, wproj, bproj, l, t, d, f));
}

Array embed(const std::vector<Index>& tokens, const Array& wte, const Array& wpe, Index t,
            Index d) {
  return build(t * d, [&](Index e) { return at(wte, at(tokens, e / d) * d + e % d) + at(wpe, e); });
}

Array forward(const std::vector<Index>& tokens, const Array& wte, const Array& wpe, const Array& g1,
              const Array& b1, const Array& wq, const Array& bq, const Array& wk, const Array& bk,
              const Array& wv, const Array& bv, const Array& wo, const Array& bo, const Array& g2,
              const Array& b2, const Array& wfc, const Array& bfc, const Array& wproj,
              const Array& bproj, const Array& gf, const Array& bf, Index layers, Index t, Index nh,
              Index dh, Index f, Index vocab, double eps) {
  const Index d = nh * dh;
  const Array hidden = loop(layers, embed(tokens, wte, wpe, t, d), [&](Index l, const Array& x) {
    return block(x, g1, b1, wq, bq, wk, bk, wv, bv, wo, bo, g2, b2, wfc, bfc, wproj, bproj, l, t,
                 nh, dh, f, eps);
  });
  return matMulT(layerNormRows(hidden, gf, bf, 0, t, d, eps), wte, t, d, vocab);
}

}  // namespace ulpine::reference
