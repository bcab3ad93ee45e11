// y[i] = wte[tokens[i]] + wpe[i]
#pragma once

#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void embed(const std::uint32_t* tokens, Input wte, Input wpe, Output y, Size t, Size vocab,
                  Size cols) {
  for (Size i = 0; i < t; ++i) checkRange("token", tokens[i], 0, vocab - 1);
  const auto body = [&](Size row, float* y, const float* position) HWY_ATTR {
    addRows(Reader(wte).read(tokens[row] * cols, cols), position, y, cols);
  };
  forEachRow(t, cols, body, y, wpe);
}

inline const Kernel embedKernel(
    HWY_TARGET, "embed; tokens[t] wte[vocab,cols] wpe[t,cols] y[t,cols]; t vocab cols", embed,
    correctlyRounded);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
