#include "reference/exact/gpt.h"

#include "reference/exact/activations.h"
#include "reference/exact/norms.h"
#include "reference/exact/products.h"

namespace ulpine::reference::exact {
namespace {

using Weights = std::span<const float>;

Values view(Weights weights) {
  return [=](Index i) { return weights[i]; };
}

}  // namespace

Values logits(const ordered::GptWeights<float>& weights, std::span<const std::uint32_t> tokens) {
  const Index t = tokens.size(), d = weights.gf.size(), heads = weights.heads, dim = d / heads;
  const auto linear = [&](const Values& x, Weights w, Weights bias) {
    const Index n = bias.size();
    return stored(t * n, addBias(matmul(x, view(w), w.size() / n, n), view(bias), n));
  };
  const auto norm = [&](const Values& x, Weights gain, Weights bias) {
    return stored(t * d, layerNorm(x, view(gain), view(bias), d, weights.eps));
  };
  Values x = stored(t * d, [&](Index e) {
    return Real(weights.wte[tokens[e / d] * d + e % d]) + weights.wpe[e];
  });
  const auto addToStream = [&](const Values& update) {
    x = stored(t * d, [&](Index e) { return x(e) + update(e); });
  };
  for (const auto& w : weights.layers) {
    const Values h = norm(x, w.g1, w.b1);
    const Values mixed =
        attention(linear(h, w.wq, w.bq), linear(h, w.wk, w.bk), linear(h, w.wv, w.bv),
                  {t, 0, heads, heads, dim}, 1 / sqrt(double(dim)));
    addToStream(linear(stored(t * d, mixed), w.wo, w.bo));
    const Values wide = linear(norm(x, w.g2, w.b2), w.wfc, w.bfc);
    const Values active = stored(t * w.bfc.size(), [&](Index e) { return gelu(wide(e)); });
    addToStream(linear(active, w.wproj, w.bproj));
  }
  return matmulT(norm(x, weights.gf, weights.bf), view(weights.projection()), d,
                 weights.wte.size() / d);
}

}  // namespace ulpine::reference::exact
