// loss = Σ −log_softmax(x)[label] over the rows whose label is not negative.
#pragma once

#include <numeric>
#include <vector>

#include "kernels/cpu/simd/softmax.h"
#include "kernels/cpu/simd/storage.h"
#include "kernels/cpu/threads.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void checkLabels(const std::int32_t* labels, Size rows, Size cols) {
  for (Size row = 0; row < rows; ++row) {
    if (labels[row] >= 0) checkRange("label", labels[row], 0, cols - 1);
  }
}

inline void crossEntropy(Input x, const std::int32_t* labels, Output loss, Size rows, Size cols) {
  checkLabels(labels, rows, cols);
  std::vector<double> losses(rows);
  parallelFor(rows, 4 * cols, [&](Size first, Size last) HWY_ATTR {
    Reader reader(x);
    for (Size row = first; row < last; ++row) {
      if (labels[row] < 0) continue;
      const float* logits = reader.read(row * cols, cols);
      losses[row] = -LogSumExp(logits, cols).logProbability(logits[labels[row]]);
    }
  });
  const auto total = float(std::accumulate(losses.begin(), losses.end(), 0.0));
  storeRow(&total, loss, 1);
}

inline const Kernel crossEntropyKernel(
    HWY_TARGET, "cross_entropy; x[rows,cols] labels[rows] loss[1]; rows cols", crossEntropy);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
