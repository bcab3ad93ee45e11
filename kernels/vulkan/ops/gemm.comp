#version 450
// A workgroup computes a 64 × 128 tile of y, each invocation an 8 × 8 block in registers.
#extension GL_EXT_control_flow_attributes : require
#include "product.glsl"

const uint TILE_ROWS = 64, TILE_COLUMNS = 128, BLOCK = 8, DEPTH = 16;
const uint ROW_QUADS = TILE_ROWS / 4, COLUMN_QUADS = TILE_COLUMNS / 4;

// 12 KiB of the 16 that every device has. A quad is four rows of a, or columns of b, at one depth.
shared vec4 aTile[DEPTH][ROW_QUADS];
shared vec4 bTile[DEPTH][COLUMN_QUADS];

// Neighbouring invocations read neighbouring addresses, whichever way b lies.
void stage(uint firstRow, uint firstColumn, uint firstDepth, uint depth) {
  const uint rowQuads = min(ROW_QUADS, (m - firstRow + 3) / 4);
  for (uint i = gl_LocalInvocationIndex; i < DEPTH * rowQuads; i += GROUP_SIZE) {
    const uint p = i % DEPTH, quad = i / DEPTH;
    const uvec4 rows = fourFrom(firstRow + 4 * quad, m) * aStride;
    if (p < depth) aTile[p][quad] = LOAD4(a, firstDepth + p, rows);
  }
  const bool transposed = bDepthStride == 1;
  const uint columnQuads = min(COLUMN_QUADS, (n - firstColumn + 3) / 4);
  const uint count = transposed ? DEPTH * columnQuads : depth * COLUMN_QUADS;
  for (uint i = gl_LocalInvocationIndex; i < count; i += GROUP_SIZE) {
    const uint p = transposed ? i % DEPTH : i / COLUMN_QUADS;
    const uint quad = transposed ? i / DEPTH : i % COLUMN_QUADS;
    const uvec4 columns = fourFrom(firstColumn + 4 * quad, n) * bColumnStride;
    if (p < depth && quad < columnQuads) {
      bTile[p][quad] = LOAD4(b, (firstDepth + p) * bDepthStride, columns);
    }
  }
}

// Columns 0 to 3 and 4 to 7 of the block. Those past the edge of y hold anything, and are dropped.
vec4 left[BLOCK], right[BLOCK];

void multiply(uint rowQuad, uint columnQuad, uint depth) {
  for (uint p = 0; p < depth; ++p) {
    const vec4 upper = aTile[p][rowQuad], lower = aTile[p][rowQuad + 1];
    const vec4 bLeft = bTile[p][columnQuad], bRight = bTile[p][columnQuad + 1];
    [[unroll]] for (uint i = 0; i < 4; ++i) {
      left[i] += upper[i] * bLeft;
      right[i] += upper[i] * bRight;
      left[i + 4] += lower[i] * bLeft;
      right[i + 4] += lower[i] * bRight;
    }
  }
}

// Moving the rows up keeps every index constant, so the block stays in registers, and it leaves one
// copy of `emit` to compile rather than 64.
void emitBlock(uint row, uint column) {
  for (const uint end = min(row + BLOCK, m); row < end; ++row) {
    for (uint j = 0; j < min(BLOCK, n - column); ++j) {
      const vec4 quad = j < 4 ? left[0] : right[0];
      emit(row, column + j, quad[j % 4]);
    }
    [[unroll]] for (uint i = 0; i + 1 < BLOCK; ++i) {
      left[i] = left[i + 1];
      right[i] = right[i + 1];
    }
  }
}

void main() {
  if (groupIndex() >= items) return;
  const uint tilesAcross = (n + TILE_COLUMNS - 1) / TILE_COLUMNS;
  const uint firstRow = groupIndex() / tilesAcross * TILE_ROWS;
  const uint firstColumn = groupIndex() % tilesAcross * TILE_COLUMNS;
  const uint rowQuad = gl_LocalInvocationIndex / (TILE_COLUMNS / BLOCK) * 2;
  const uint columnQuad = gl_LocalInvocationIndex % (TILE_COLUMNS / BLOCK) * 2;
  const uint row = firstRow + 4 * rowQuad, column = firstColumn + 4 * columnQuad;
  const bool inside = row < m && column < n;

  [[unroll]] for (uint i = 0; i < BLOCK; ++i) left[i] = right[i] = vec4(0);
  for (uint firstDepth = 0; firstDepth < k; firstDepth += DEPTH) {
    const uint depth = min(DEPTH, k - firstDepth);
    stage(firstRow, firstColumn, firstDepth, depth);
    barrier();
    multiply(rowQuad, columnQuad, inside ? depth : 0);
    barrier();
  }
  if (inside) emitBlock(row, column);
}
