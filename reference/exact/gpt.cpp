#include "reference/exact/gpt.h"

namespace ulpine::reference::exact {
namespace {

using Weights = std::span<const float>;

/// x[t, k]·w[k, n] + bias[n]
Values linear(const Values& x, Index t, Weights w, Weights bias) {
  const Index n = bias.size(), k = w.size() / n;
  return stored(t * n, [&](Index e) {
    return total(k, [&](Index i) { return x(e / n * k + i) * w[i * n + e % n]; }) + bias[e % n];
  });
}

/// Of each row of x[t, d].
Values layerNorm(const Values& x, Index t, Weights gain, Weights bias, const Real& eps) {
  const Index d = gain.size();
  return stored(t * d, byRows(d, [&](Index r) -> Values {
                  const Values row = slice(x, r * d);
                  const Real mean = total(d, row) / double(d);
                  const Real squares =
                      total(d, [&](Index c) { return (row(c) - mean) * (row(c) - mean); });
                  return [=, spread = sqrt(squares / double(d) + eps)](Index c) {
                    return (row(c) - mean) / spread * gain[c] + bias[c];
                  };
                }));
}

/// Causal, with q, k and v as [t, heads, dim].
Values attention(const Values& q, const Values& k, const Values& v, Index t, Index heads,
                 Index dim) {
  return stored(
      t * heads * dim, byRows(dim, [&](Index row) -> Values {
        const Index visible = row / heads + 1;
        const auto start = [=](Index key) { return (key * heads + row % heads) * dim; };
        const Values scores = stored(visible, [&](Index key) {
          return total(dim, [&](Index c) { return q(row * dim + c) * k(start(key) + c); }) /
                 sqrt(double(dim));
        });
        const Real logSum = logSumExp(visible, scores);
        const Values weights =
            stored(visible, [&](Index key) { return exp(scores(key) - logSum); });
        return [=](Index c) {
          return total(visible, [&](Index key) { return weights(key) * v(start(key) + c); });
        };
      }));
}

/// The tanh form, with the constants' true values.
Real gelu(const Real& x) {
  static const Real scale = sqrt(2 / Real::pi()), cubic = Real::parse("0.044715");
  return x * (1 + tanh(scale * (x + cubic * x * x * x))) / 2;
}

}  // namespace

Values logits(const ordered::GptWeights<float>& weights, std::span<const std::uint32_t> tokens) {
  const Index t = tokens.size(), d = weights.gf.size(), heads = weights.heads, dim = d / heads;
  Values x = stored(t * d, [&](Index e) {
    return Real(weights.wte[tokens[e / d] * d + e % d]) + weights.wpe[e];
  });
  const auto addToStream = [&](const Values& update) {
    x = stored(t * d, [&](Index e) { return x(e) + update(e); });
  };
  for (const auto& w : weights.layers) {
    const Values h = layerNorm(x, t, w.g1, w.b1, weights.eps);
    const Values mixed = attention(linear(h, t, w.wq, w.bq), linear(h, t, w.wk, w.bk),
                                   linear(h, t, w.wv, w.bv), t, heads, dim);
    addToStream(linear(mixed, t, w.wo, w.bo));
    const Values wide = linear(layerNorm(x, t, w.g2, w.b2, weights.eps), t, w.wfc, w.bfc);
    const Values active = stored(t * w.bfc.size(), [&](Index e) { return gelu(wide(e)); });
    addToStream(linear(active, t, w.wproj, w.bproj));
  }
  return [=, last = layerNorm(x, t, weights.gf, weights.bf, weights.eps),
          projection = Weights(weights.projection())](Index e) {
    const Index vocab = projection.size() / d;
    return total(d,
                 [&](Index c) { return last(e / vocab * d + c) * projection[e % vocab * d + c]; });
  };
}

}  // namespace ulpine::reference::exact
