// s[i,h,j] = scale·(q[i,h] · k[j,h]) for j ≤ i, and 0 elsewhere.
#pragma once

#include "kernels/cpu/simd/heads.h"
#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void maskedScores(Input q, Input k, Output s, Size t, Size heads, Size dim, float scale) {
  const auto body = [&](Size row, float* scores) HWY_ATTR {
    const Size visible = row / heads + 1;
    scoreKeys(Reader(q).read(row * dim, dim), {k, heads, dim}, row % heads, visible, scale, scores);
    std::fill(scores + visible, scores + t, 0.0f);
  };
  forEachRow(t * heads, t, body, s);
}

inline const Kernel maskedScoresKernel(
    HWY_TARGET, "masked_scores; q[t,heads,dim] k[t,heads,dim] s[t,heads,t]; t heads dim",
    maskedScores);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
