// Causal attention with the bits of maskedScores, softmaxRows and causalMatMul in turn.
#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <vector>

namespace ulpine::reference::ordered {

/// `t` queries that follow `past` earlier positions. Query i sees the keys 0 … past + i, and head h
/// uses key head h / (heads / kvHeads).
struct AttentionShape {
  std::size_t t, past, heads, kvHeads, dim;
};

/// From q[t, heads, dim] and k, v[past + t, kvHeads, dim], gives [t, heads, dim]. No key or value
/// affects a query that does not see it, even if it is NaN. `roundWeights`, if given, rounds each
/// softmax row in place before it meets the values. Provided for double and float.
template <class Real>
std::vector<Real> attention(std::span<const Real> q, std::span<const Real> k,
                            std::span<const Real> v, AttentionShape shape, Real scale,
                            const std::function<void(std::span<Real>)>& roundWeights = {});

}  // namespace ulpine::reference::ordered
