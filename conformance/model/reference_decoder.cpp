#include "conformance/model/reference_decoder.h"

#include <algorithm>
#include <cmath>

#include "conformance/data/errors.h"
#include "reference/ordered/gpt.h"
#include "reference/spec/sampling.h"

namespace ulpine {
namespace {
namespace ordered = reference::ordered;

template <class Weight>
ordered::GptWeights<Weight> viewsOf(const Model& model) {
  const auto w = [](const Affine& affine) { return affine.weight.view<Weight>(); };
  const auto b = [](const Affine& affine) { return affine.bias.view<Weight>(); };
  ordered::GptWeights<Weight> views{.heads = model.sizes.heads,
                                    .eps = model.sizes.eps,
                                    .wte = model.wte.view<Weight>(),
                                    .wpe = model.wpe.view<Weight>(),
                                    .gf = w(model.finalNorm),
                                    .bf = b(model.finalNorm),
                                    .head = model.head().view<Weight>()};
  for (const auto& [norm1, query, key, value, output, norm2, expand, contract] : model.blocks) {
    views.layers.push_back({w(norm1), b(norm1), w(query), b(query), w(key), b(key), w(value),
                            b(value), w(output), b(output), w(norm2), b(norm2), w(expand),
                            b(expand), w(contract), b(contract)});
  }
  return views;
}

template <class Real, class Weight>
class ReferenceDecoder final : public Decoder {
 public:
  explicit ReferenceDecoder(const Model& model, std::function<void(std::span<Real>)> rounding = {})
      : gpt_(viewsOf<Weight>(model), std::move(rounding)) {}

  void append(std::span<const Token> tokens) override { gpt_.append(tokens); }

  Tensor logits(std::size_t first, std::size_t count) override {
    Tensor rows(std::is_same_v<Real, float> ? Type::f32 : Type::f64, {count, gpt_.vocabulary()});
    gpt_.writeLogits(first, count, rows.edit<Real>().data());
    return rows;
  }

  void seed(std::uint64_t state) override { state_ = state; }

  // Sorting gives `topKBuffer`'s result without its k steps for every score.
  Token sample(const Sampling& sampling) override {
    const reference::Array scores = logits(gpt_.length() - 1, 1).values();
    if (!std::ranges::all_of(scores, [](double score) { return std::isfinite(score); })) {
      throw InputError("the model's logits overflow");
    }
    reference::Array top(std::min(sampling.topK, scores.size()));
    std::partial_sort_copy(scores.begin(), scores.end(), top.begin(), top.end(), std::greater());
    const auto [token, next] =
        reference::sampleFrom(scores, top, top.size(), sampling.temperature, state_);
    state_ = next;
    return token;
  }

 private:
  ordered::Gpt<Real, Weight> gpt_;
  std::uint64_t state_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> oracleDecoder(const Model& model) {
  if (model.wte.type() == Type::f64)
    return std::make_unique<ReferenceDecoder<double, double>>(model);
  return std::make_unique<ReferenceDecoder<double, float>>(model);
}

std::unique_ptr<Decoder> yardstickDecoder(const Model& model,
                                          std::function<void(std::span<float>)> multiplicands) {
  return std::make_unique<ReferenceDecoder<float, float>>(model, std::move(multiplicands));
}

}  // namespace ulpine
