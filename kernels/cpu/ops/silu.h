// y = x/(1 + exp(−x))
#pragma once

#include "kernels/cpu/simd/exponential.h"
#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void silu(Input x, Output y, Size n) {
  const auto f = [](Vec x) HWY_ATTR {
    return siluOf(x);
  };
  map(n, f, y, x);
}

// Measured: at most 3.35 ULP, at -0x1.7c16d4p+2.
inline const Kernel siluKernel(HWY_TARGET, "silu; x[n] y[n]; n", silu,
                               {.maxUlp = 4, .batchInvariant = true});

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
