// Rotates pair (2j, 2j + 1) of every head by (position + offset)·freqs[j].
#pragma once

#include "kernels/cpu/simd/rotation.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void rope(Input x, const float* freqs, Output y, Size batch, Size t, Size heads, Size dim,
                 Size offset) {
  rotate({freqs, batch, t, heads, dim, offset, Rotation::Pairs::adjacent}, x, y);
}

inline const Kernel ropeKernel(HWY_TARGET,
                               "rope; x[batch,t,heads,dim] freqs[dim/2] y[batch,t,heads,dim]; "
                               "batch t heads dim offset?",
                               rope, rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
