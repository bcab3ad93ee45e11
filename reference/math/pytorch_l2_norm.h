// l2_norm_rsqrt, x·rsqrt(Σx² + eps), rounded at every step as kernels do that aim for the bits of
// PyTorch on an x86 CPU. Unlike the other oracles these are recipes, not true values.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace ulpine::reference::math {

/// In f32, for each row of x[rows, cols]. The squares go into 32 interleaved sums, each a cascade,
/// and those fold into 8 lanes and then into one. The last cols % 8 squares come after the lanes.
std::vector<float> pytorchL2NormF32(std::span<const float> x, std::size_t cols, float eps);

/// In bf16, whose values `x` and the result hold. Each square is rounded to bf16, and they are
/// summed in f32 as above but with no cascade, and with the last cols % 32 after the lanes.
///
/// PyTorch takes the rows' rsqrt 32 at a time with one rounding, and the rows left over with two.
/// A model that expands its heads first repeats each row `repeats` times (expanded heads / heads),
/// which moves that boundary; a row gets the arithmetic of its first copy.
std::vector<float> pytorchL2NormBf16(std::span<const float> x, std::size_t cols, float eps,
                                     std::size_t repeats = 1);

}  // namespace ulpine::reference::math
