#version 450
// A workgroup of 8 × 16 invocations computes a tile of y over one span of k. Each invocation keeps
// QUADS × QUADS quads of it in registers, where a quad is four neighbouring rows or columns.
#extension GL_EXT_control_flow_attributes : require
#include "product.glsl"

const uint QUADS = VARIANT % 8;
const bool ON_CPU = VARIANT >= 8;
const uint UNROLL = ON_CPU ? 1 : 4;
const uint DOWN = 8, ACROSS = 16, DEPTH = 16;
const uint ROW_QUADS = DOWN * QUADS, COLUMN_QUADS = ACROSS * QUADS;
const uint A_SHARE = DEPTH * ROW_QUADS / GROUP_SIZE, B_SHARE = DEPTH * COLUMN_QUADS / GROUP_SIZE;

// At most 12.5 KiB of the 16 that every device has. The spare quad puts neighbouring depths in
// different banks.
shared vec4 aTile[DEPTH][ROW_QUADS + 1];
shared vec4 bTile[DEPTH][COLUMN_QUADS + 1];

uint firstRow, firstColumn;
// The next tiles wait here, so that reading them overlaps the arithmetic on the present ones.
vec4 aNext[A_SHARE], bNext[B_SHARE];
// Those past the edge of y hold anything, and are dropped.
vec4 sums[4 * QUADS][QUADS];

// The depth and the quad of an invocation's i-th share of a tile. Neighbouring invocations read
// neighbouring addresses, whichever way b lies.
uvec2 aPlace(uint i) {
  i = i * GROUP_SIZE + gl_LocalInvocationIndex;
  return uvec2(i % DEPTH, i / DEPTH);
}
uvec2 bPlace(uint i) {
  const uint j = i * GROUP_SIZE + gl_LocalInvocationIndex;
  return bDepthStride == 1 ? aPlace(i) : uvec2(j / COLUMN_QUADS, j % COLUMN_QUADS);
}

// A GPU would wait for each load at the end of a branch, so it reads the edge again instead.
void fetch(uint firstDepth, uint end) {
  [[unroll]] for (uint i = 0; i < A_SHARE; ++i) {
    const uint p = firstDepth + aPlace(i).x, row = firstRow + 4 * aPlace(i).y;
    const uvec4 rows = fourFrom(row, m) * aStride;
    if (!ON_CPU || (p < end && row < m)) aNext[i] = LOAD4(a, min(p, end - 1), rows);
  }
  [[unroll]] for (uint i = 0; i < B_SHARE; ++i) {
    const uint p = firstDepth + bPlace(i).x, column = firstColumn + 4 * bPlace(i).y;
    const uvec4 columns = fourFrom(column, n) * bColumnStride;
    if (!ON_CPU || (p < end && column < n)) {
      bNext[i] = LOAD4(b, min(p, end - 1) * bDepthStride, columns);
    }
  }
}

// From `depth` on the tiles hold zeros, which an unrolled step may multiply.
void stage(uint depth) {
  [[unroll]] for (uint i = 0; i < A_SHARE; ++i) {
    const uvec2 at = aPlace(i);
    aTile[at.x][at.y] = mix(vec4(0), aNext[i], bvec4(at.x < depth));
  }
  [[unroll]] for (uint i = 0; i < B_SHARE; ++i) {
    const uvec2 at = bPlace(i);
    bTile[at.x][at.y] = mix(vec4(0), bNext[i], bvec4(at.x < depth));
  }
}

// An invocation's quads lie DOWN and ACROSS apart, so that neighbours read neighbouring ones.
void multiply(uint down, uint across, uint depth) {
  for (uint first = 0; first < depth; first += UNROLL) {
    [[unroll]] for (uint step = 0; step < UNROLL; ++step) {
      vec4 columns[QUADS];
      [[unroll]] for (uint j = 0; j < QUADS; ++j) {
        columns[j] = bTile[first + step][across + j * ACROSS];
      }
      [[unroll]] for (uint i = 0; i < QUADS; ++i) {
        const vec4 rows = aTile[first + step][down + i * DOWN];
        [[unroll]] for (uint j = 0; j < QUADS; ++j) {
          [[unroll]] for (uint r = 0; r < 4; ++r) sums[4 * i + r][j] += rows[r] * columns[j];
        }
      }
    }
  }
}

// Moving the rows up keeps every index constant, so the sums stay in registers, and it leaves one
// row's worth of `emit` to compile.
void emitSums(uint span, uint corner, uint cornerColumn) {
  for (uint i = 0; i < 4 * QUADS; ++i) {
    const uint row = corner + i / 4 * 4 * DOWN + i % 4;
    if (row >= m) return;
    for (uint j = 0; j < 4 * QUADS; ++j) {
      const uint column = cornerColumn + j / 4 * 4 * ACROSS + j % 4;
      if (column >= n) break;
      vec4 quad = sums[0][0];
      [[unroll]] for (uint q = 1; q < QUADS; ++q) quad = j / 4 == q ? sums[0][q] : quad;
      emit(span * m + row, column, quad[j % 4]);
    }
    [[unroll]] for (uint r = 0; r + 1 < 4 * QUADS; ++r) {
      [[unroll]] for (uint q = 0; q < QUADS; ++q) sums[r][q] = sums[r + 1][q];
    }
  }
}

void main() {
  if (groupIndex() >= items) return;
  const uint tilesAcross = (n + 4 * COLUMN_QUADS - 1) / (4 * COLUMN_QUADS);
  const uint tilesDown = (m + 4 * ROW_QUADS - 1) / (4 * ROW_QUADS);
  firstRow = groupIndex() % tilesDown * 4 * ROW_QUADS;
  firstColumn = groupIndex() / tilesDown % tilesAcross * 4 * COLUMN_QUADS;
  const uint span = groupIndex() / (tilesDown * tilesAcross);
  const uint start = span * spanDepth, end = min(k, start + spanDepth);
  const uint down = gl_LocalInvocationIndex / ACROSS, across = gl_LocalInvocationIndex % ACROSS;
  const uint row = firstRow + 4 * down, column = firstColumn + 4 * across;
  const bool inside = row < m && column < n;

  [[unroll]] for (uint i = 0; i < 4 * QUADS; ++i) {
    [[unroll]] for (uint j = 0; j < QUADS; ++j) sums[i][j] = vec4(0);
  }
  uint staged = 0;
  for (uint depth = start; depth < end || staged > 0; depth += DEPTH) {
    fetch(depth, end);
    multiply(down, across, inside ? staged : 0);
    barrier();
    staged = depth < end ? min(DEPTH, end - depth) : 0;
    if (!ON_CPU || staged > 0) stage(staged);
    barrier();
  }
  if (inside) emitSums(span, row, column);
}
