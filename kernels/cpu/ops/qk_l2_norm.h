// l2_norm of every head of q and of k, in place.
#pragma once

#include "kernels/cpu/ops/l2_norm.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void qkL2Norm(Output q, Output k, Size rows, Size qHeads, Size kHeads, Size dim, float eps) {
  l2Norm(q.input(), q, rows * qHeads, dim, eps);
  l2Norm(k.input(), k, rows * kHeads, dim, eps);
}

inline const Kernel qkL2NormKernel(
    HWY_TARGET, "qk_l2_norm; q[rows,q_heads,dim] k[rows,k_heads,dim]; rows q_heads k_heads dim",
    qkL2Norm, rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
