// Draws a token from the scores at or above the k-th largest, each weighted by
// exp(score/temperature). Few scores are kept, so their weights are summed in binary64.
#pragma once

#include <cmath>

#include "kernels/cpu/simd/selection.h"
#include "kernels/cpu/simd/storage.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

/// One step of SplitMix64, whose top 53 bits give a number in [0, 1).
inline double drawUniform(std::uint64_t& state) {
  std::uint64_t z = state += 0x9e3779b97f4a7c15;
  z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
  z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
  return double((z ^ (z >> 31)) >> 11) * 0x1p-53;
}

inline void sampleTopK(Input x, std::uint64_t* state, std::uint32_t* token, Size n, Size k,
                       float temperature) {
  Reader reader(x);
  const float* scores = reader.read(0, n);
  const std::vector<float> largest = largestOf(scores, n, k);
  std::vector<std::pair<Size, double>> kept;  // Each token with the running weight.
  double total = 0;
  for (Size i = 0; i < n; ++i) {
    if (!(scores[i] >= largest.back())) continue;
    total += std::exp((double(scores[i]) - largest.front()) / temperature);
    kept.emplace_back(i, total);
  }
  const double target = drawUniform(*state) * total;
  *token = 0;
  for (const auto& [index, running] : kept) {
    *token = index;
    if (target < running) break;
  }
}

inline const Kernel sampleTopKKernel(HWY_TARGET, "sample_top_k; x[n] state[1] token[1]; n k",
                                     sampleTopK);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
