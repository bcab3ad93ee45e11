// y[i,h] = Σ p[i,h,j]·v[j,h] over j ≤ i.
#pragma once

#include "kernels/cpu/simd/heads.h"
#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void causalMatmul(Input p, Input v, Output y, Size t, Size heads, Size dim) {
  const auto body = [&](Size row, float* mixed) HWY_ATTR {
    const Size visible = row / heads + 1;
    mixValues(Reader(p).read(row * t, visible), {v, heads, dim}, row % heads, visible, mixed);
  };
  forEachRow(t * heads, dim, body, y);
}

inline const Kernel causalMatmulKernel(
    HWY_TARGET, "causal_matmul; p[t,heads,t] v[t,heads,dim] y[t,heads,dim]; t heads dim",
    causalMatmul);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
