// Softmax of one row, and its logarithm's two parts.
#pragma once

#include <cmath>

#include "kernels/cpu/simd/exponential.h"
#include "kernels/cpu/simd/reductions.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

/// y = factor·softmax(x). `y` may be `x`.
inline void softmaxRow(const float* x, float* y, Size count, float factor = 1) {
  const float largest = maximum(x, count);
  const auto f = [=](Vec x) HWY_ATTR {
    return expOfNonPositive(x - splat(largest));
  };
  transform(count, f, y, x);
  multiplyRow(y, factor / sum(y, count), y, count);
}

/// log Σ exp x, in two parts: adding them first would lose the second to a large first.
struct LogSumExp {
  float largest;
  float excess;

  LogSumExp(const float* x, Size count) : largest(maximum(x, count)) {
    const auto add = [largest = largest](Vec sum, Vec x) HWY_ATTR {
      return sum + expOfNonPositive(x - splat(largest));
    };
    excess = float(std::log(double(sumWith(count, add, x))));
  }

  double logProbability(float x) const { return double(x) - largest - excess; }
};

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
