// y = silu(gate)·up
#pragma once

#include "kernels/cpu/simd/exponential.h"
#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void swiglu(Input gate, Input up, Output y, Size n) {
  const auto f = [](Vec gate, Vec up) HWY_ATTR {
    return siluOf(gate) * up;
  };
  map(n, f, y, gate, up);
}

inline const Kernel swigluKernel(HWY_TARGET, "swiglu; gate[n] up[n] y[n]; n", swiglu, rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
