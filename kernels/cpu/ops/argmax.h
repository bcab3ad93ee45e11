// The lowest index of the largest value. With a NaN among them it is some index in range.
#pragma once

#include "kernels/cpu/simd/reductions.h"
#include "kernels/cpu/simd/storage.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void argmax(Input x, std::uint32_t* index, Size n) {
  Reader reader(x);
  const float* values = reader.read(0, n);
  const Size found = std::find(values, values + n, maximum(values, n)) - values;
  *index = found < n ? found : 0;
}

inline const Kernel argmaxKernel(HWY_TARGET, "argmax; x[n] index[1]; n", argmax);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
