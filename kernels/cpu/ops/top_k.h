// The k largest values in descending order, with repeats, padded with −∞.
#pragma once

#include "kernels/cpu/simd/selection.h"
#include "kernels/cpu/simd/storage.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void topK(Input x, Output y, Size n, Size k) {
  std::vector<float> largest = largestOf(Reader(x).read(0, n), n, k);
  largest.resize(k, -infinity);
  storeRow(largest.data(), y, k);
}

inline const Kernel topKKernel(HWY_TARGET, "top_k; x[n] y[k]; n k", topK);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
