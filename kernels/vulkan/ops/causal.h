#pragma once

#include "kernels/vulkan/plan.h"

namespace ulpine::kernels::vulkan {

/// The three steps of attention as ops of their own, for one slab of queries. Tensors with a row
/// for each query arrive already cut to the slab. glsl/causal.glsl is the other side.
struct CausalSteps {
  Plan& plan;
  Slab queries;
  Size keys;
  Size heads;
  Size dim = 0;

  void scores(const Tensor& q, const Tensor& k, const Tensor& s) const;
  void softmax(const Tensor& s, const Tensor& p) const;
  void mix(const Tensor& p, const Tensor& v, const Tensor& y) const;
  /// `items` is for one row, and `iterations` for a whole team.
  void step(Dispatch dispatch) const;
};

}  // namespace ulpine::kernels::vulkan
