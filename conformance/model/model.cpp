#include "conformance/model/model.h"

#include <fmt/core.h>
#include <algorithm>

#include "reference/spec/sampling.h"

namespace ulpine {
namespace {

/// Of a tensor whose rows hold the query's, key's and value's columns side by side.
Tensor third(const Tensor& fused, std::size_t which) {
  Shape shape = fused.shape();
  shape.back() /= 3;
  Tensor part(fused.type(), shape);
  const std::size_t row = shape.back() * bytesOf(fused.type());
  const std::span<std::byte> to = part.editBytes();
  for (std::size_t at = 0; at < to.size(); at += row) {
    std::copy_n(&fused.bytes()[3 * at + which * row], row, &to[at]);
  }
  return part;
}

}  // namespace

Model::Model(const ModelSizes& sizes, const Source& source)
    : sizes(sizes),
      wte(source("wte.weight", {sizes.vocabulary, sizes.width})),
      wpe(source("wpe.weight", {sizes.context, sizes.width})) {
  const auto affine = [&](const std::string& name, const Shape& shape) {
    return Affine{source(name + ".weight", shape), source(name + ".bias", {shape.back()})};
  };
  const std::size_t d = sizes.width, f = sizes.hidden;
  for (std::size_t layer = 0; layer < sizes.layers; ++layer) {
    const std::string h = fmt::format("h.{}.", layer);
    const Affine fused = affine(h + "attn.c_attn", {d, 3 * d});
    const auto part = [&](int i) { return Affine{third(fused.weight, i), third(fused.bias, i)}; };
    blocks.push_back({.norm1 = affine(h + "ln_1", {d}),
                      .query = part(0),
                      .key = part(1),
                      .value = part(2),
                      .output = affine(h + "attn.c_proj", {d, d}),
                      .norm2 = affine(h + "ln_2", {d}),
                      .expand = affine(h + "mlp.c_fc", {d, f}),
                      .contract = affine(h + "mlp.c_proj", {f, d})});
  }
  finalNorm = affine("ln_f", {d});
}

Model Model::as(Type type) const {
  Model model = *this;
  const auto convert = [=](Affine& a) { a = {a.weight.as(type), a.bias.as(type)}; };
  model.wte = wte.as(type);
  model.wpe = wpe.as(type);
  for (Block& b : model.blocks) {
    for (Affine* affine :
         {&b.norm1, &b.query, &b.key, &b.value, &b.output, &b.norm2, &b.expand, &b.contract}) {
      convert(*affine);
    }
  }
  convert(model.finalNorm);
  if (untiedHead) model.untiedHead = untiedHead->as(type);
  return model;
}

// GPT-2's own head width, with a vocabulary and a hidden width that fill no tile. Weights uniform
// on ±1/8 give each linear map a gain of about 1 at this width, so that attention is neither flat
// nor one-hot and every block matters to the logits.
Model seededModel(std::uint64_t seed) {
  constexpr ModelSizes sizes{.layers = 3,
                             .heads = 3,
                             .width = 192,
                             .hidden = 328,
                             .vocabulary = 1031,
                             .context = 64,
                             .eps = 1e-5};
  return Model(sizes, [state = seed](const std::string& name, const Shape& shape) mutable {
    const bool gain = shape.size() == 1 && name.ends_with(".weight");
    Tensor tensor(Type::f32, shape);
    for (float& weight : tensor.edit<float>()) {
      const auto [next, word] = reference::splitMix(state);
      state = next;
      weight = float((gain ? 1 : 0) + (reference::unitFloat(word) - 0.5) / 4);
    }
    return tensor;
  });
}

}  // namespace ulpine
