#version 450
// A wide product on a driver that runs shaders on the CPU, where shared memory is no faster than
// any other and a barrier is slow. An invocation keeps ROWS × COLUMNS sums. All have the same rows
// and none leaves early, so an element of a can be loaded once for a whole vector of them.
#extension GL_EXT_control_flow_attributes : require
#include "product.glsl"

const uint ROWS = 32, COLUMNS = 6;

// Those past the edge of y repeat the edge, and are dropped.
float sums[ROWS][COLUMNS];

void main() {
  if (groupIndex() >= items) return;
  const uint stripsDown = (m + ROWS - 1) / ROWS;
  const uint firstRow = groupIndex() % stripsDown * ROWS;
  const uint firstColumn =
      (groupIndex() / stripsDown * GROUP_SIZE + gl_LocalInvocationIndex) * COLUMNS;

  [[unroll]] for (uint i = 0; i < ROWS; ++i) {
    [[unroll]] for (uint j = 0; j < COLUMNS; ++j) sums[i][j] = 0;
  }
  for (uint p = 0; p < k; ++p) {
    float right[COLUMNS];
    [[unroll]] for (uint j = 0; j < COLUMNS; ++j) {
      right[j] = LOAD(b, p * bDepthStride + min(firstColumn + j, n - 1) * bColumnStride);
    }
    [[unroll]] for (uint i = 0; i < ROWS; ++i) {
      const float left = LOAD(a, min(firstRow + i, m - 1) * aStride + p);
      [[unroll]] for (uint j = 0; j < COLUMNS; ++j) sums[i][j] += left * right[j];
    }
  }

  // Moving the rows up leaves one row's worth of `emit` to compile.
  for (uint row = firstRow; row < min(firstRow + ROWS, m); ++row) {
    for (uint j = 0; j < COLUMNS && firstColumn + j < n; ++j) {
      emit(row, firstColumn + j, sums[0][j]);
    }
    [[unroll]] for (uint i = 0; i + 1 < ROWS; ++i) sums[i] = sums[i + 1];
  }
}
