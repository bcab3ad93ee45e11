// The largest scores of a row.
#pragma once

#include <functional>
#include <vector>

#include "kernels/cpu/simd/vectors.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

/// The min(k, n) largest of `x`, in descending order. A NaN counts as −∞.
inline std::vector<float> largestOf(const float* x, Size n, Size k) {
  std::vector<float> heap(std::min(k, n), -infinity);  // The smallest so far is at the front.
  for (Size i = 0; i < n; ++i) {
    if (!(x[i] > heap.front())) continue;
    std::pop_heap(heap.begin(), heap.end(), std::greater());
    heap.back() = x[i];
    std::push_heap(heap.begin(), heap.end(), std::greater());
  }
  std::sort_heap(heap.begin(), heap.end(), std::greater());
  return heap;
}

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
