// A GPT-2's sizes and weights, wherever they came from.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "conformance/data/tensor.h"

namespace ulpine {

struct ModelSizes {
  std::size_t layers, heads, width, hidden, vocabulary, context;
  double eps;
};

/// A layer norm's gain [d] and bias [d], or a linear map's [inputs, outputs] and [outputs].
struct Affine {
  Tensor weight, bias;
};

struct Block {
  Affine norm1, query, key, value, output, norm2, expand, contract;
};

/// Every tensor is f32, or every one f64. Copies share their bytes.
struct Model {
  ModelSizes sizes;
  Tensor wte;  ///< [vocabulary, width].
  Tensor wpe;  ///< [context, width].
  std::vector<Block> blocks;
  Affine finalNorm;
  std::optional<Tensor> untiedHead;

  /// The output projection, [vocabulary, width].
  const Tensor& head() const { return untiedHead ? *untiedHead : wte; }

  /// Gives the tensor that a checkpoint holds under a name such as "h.0.attn.c_attn.weight".
  using Source = std::function<Tensor(const std::string& name, const Shape& shape)>;
  Model(const ModelSizes& sizes, const Source& source);

  /// With each weight rounded once to `type`.
  Model as(Type type) const;
};

/// A small GPT-2 of random weights, the same on every machine.
Model seededModel(std::uint64_t seed);

}  // namespace ulpine
