// Rotates pair (j, j + dim/2) of every head by (position + offset)·freqs[j].
#pragma once

#include "kernels/cpu/simd/rotation.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void ropeHalf(Input x, const float* freqs, Output y, Size batch, Size t, Size heads,
                     Size dim, Size offset) {
  rotate({freqs, batch, t, heads, dim, offset, Rotation::Pairs::halves}, x, y);
}

inline const Kernel ropeHalfKernel(
    HWY_TARGET,
    "rope_half; x[batch,t,heads,dim] freqs[dim/2] y[batch,t,heads,dim]; "
    "batch t heads dim offset?",
    ropeHalf, rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
