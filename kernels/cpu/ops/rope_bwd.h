// dx += dy under the inverse of rope's rotation.
#pragma once

#include "kernels/cpu/simd/rotation.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void ropeBwd(Input dy, const float* freqs, Output dx, Size batch, Size t, Size heads,
                    Size dim, Size offset) {
  rotate({freqs, batch, t, heads, dim, offset, Rotation::Pairs::adjacent, /*backward=*/true}, dy,
         dx);
}

inline const Kernel ropeBwdKernel(
    HWY_TARGET,
    "rope_bwd; dy[batch,t,heads,dim] freqs[dim/2] dx[batch,t,heads,dim]; "
    "batch t heads dim offset?",
    ropeBwd, rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
