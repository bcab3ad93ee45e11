// p[i,h] is the softmax of s[i,h,j] over j ≤ i, and 0 elsewhere.
#pragma once

#include "kernels/cpu/simd/loops.h"
#include "kernels/cpu/simd/softmax.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void causalSoftmax(Input s, Output p, Size t, Size heads) {
  const auto body = [=](Size row, float* p, const float* s) HWY_ATTR {
    const Size visible = row / heads + 1;
    softmaxRow(s, p, visible);
    std::fill(p + visible, p + t, 0.0f);
  };
  forEachRow(t * heads, t, body, p, s);
}

inline const Kernel causalSoftmaxKernel(HWY_TARGET,
                                        "causal_softmax; s[t,heads,t] p[t,heads,t]; t heads",
                                        causalSoftmax);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
