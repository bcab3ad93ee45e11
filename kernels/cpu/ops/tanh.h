// y = tanh x
#pragma once

#include "kernels/cpu/simd/exponential.h"
#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void tanh(Input x, Output y, Size n) {
  const auto f = [](Vec x) HWY_ATTR {
    return tanhOf(x);
  };
  map(n, f, y, x);
}

// Measured: at most 1.44 ULP, at 0x1.42e4fcp-1.
inline const Kernel tanhKernel(HWY_TARGET, "tanh; x[n] y[n]; n", tanh,
                               {.maxUlp = 2, .batchInvariant = true});

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
