// dbias += the column sums of dy.
#pragma once

#include "kernels/cpu/simd/loops.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

inline void addBiasBwd(Input dy, Output dbias, Size rows, Size cols) {
  constexpr Size width = 256;
  parallelFor(ceilDivide(cols, width), rows * width, [&](Size first, Size last) HWY_ATTR {
    Reader reader(dy), before(dbias.input());
    for (Size i = first; i < last; ++i) {
      const Span columns = Span::piece(i, width, cols);
      float sums[width] = {};
      for (Size row = 0; row < rows; ++row) {
        addRows(sums, reader.read(row * cols + columns.first, columns.count), sums, columns.count);
      }
      addRows(sums, before.read(columns.first, columns.count), sums, columns.count);
      storeRow(sums, dbias.from(columns.first), columns.count);
    }
  });
}

inline const Kernel addBiasBwdKernel(HWY_TARGET,
                                     "add_bias_bwd; dy[rows,cols] dbias[cols]; rows cols",
                                     addBiasBwd);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
