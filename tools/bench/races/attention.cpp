// Causal attention with GPT-2 124M's heads, over its whole context.
#include "reference/ordered/attention.h"

#include <fmt/core.h>

#include "tools/bench/jobs.h"
#include "tools/bench/track.h"

namespace ulpine::bench {
namespace {

constexpr std::size_t heads = 12, dim = 64, context = 1024;
constexpr float scale = 0.125f;

struct Attention {
  explicit Attention(std::size_t t) : t(t), q(values(1)), k(values(2)), v(values(3)) {}

  Tensor values(unsigned seed) const { return uniformValues({t, heads, dim}, seed, 2); }

  /// Two multiply-adds for each dimension of each key that a query sees.
  double operations() const { return 2.0 * t * (t + 1) * heads * dim; }

  Job job(Device& device) const {
    return deviceJob(device, {"attention", Type::f32, {t, 0, heads, heads, dim}, {scale}},
                     {{q}, {k}, {v}}, q.shape());
  }

  std::size_t t;
  Tensor q, k, v;
};

void race(Track& track) {
  const Attention a(context);
  const std::vector<double> expected = reference::ordered::attention<double>(
      a.q.values(), a.k.values(), a.v.values(), {context, 0, heads, heads, dim}, scale);
  // PyTorch gets the layout that suits it, with each head's positions together.
  const Peer peer =
      pythonPeer("pytorch", {{"q", a.q}, {"k", a.k}, {"v", a.v}},
                 "lambda qkv=[x.transpose(0, 1).contiguous()[None] for x in (q, k, v)]: "
                 "F.scaled_dot_product_attention(*qkv, is_causal=True).transpose(1, 2)");
  track.race({fmt::format("t={} heads={} dim={}", context, heads, dim),
              {a.operations() / 1e9, "GFLOP/s"},
              {{Limit::fusedF32, a.operations()}},
              1},
             {Tensor(Type::f64, a.q.shape(), expected), 1e-5}, a.job(track.cpu()), {peer});
  track.scale("t", context, [&](std::size_t t) {
    const Attention sized(t);
    return SizedJob{sized.operations(), sized.job(track.cpu()).run};
  });
}

const Race attentionRace("cpu-attention", race);

}  // namespace
}  // namespace ulpine::bench
