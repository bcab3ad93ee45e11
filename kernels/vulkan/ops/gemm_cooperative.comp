#version 450
// A workgroup computes a 64 × 64 tile of y in f16, on cooperative matrices with f32 sums. A subgroup
// takes a quarter of the tile; where there are fewer than four, they go over k again for the rest.
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#include "product.glsl"

// Of a cooperative matrix. It is never 0, but the module has to be valid before it is specialised.
const uint SIDE = VARIANT == 0 ? 16 : VARIANT;
const uint TILE = 64, QUARTER = TILE / 2, DEPTH = 32, ACROSS = QUARTER / SIDE;
// A line of a tile starts on 16 bytes, as a load demands, and in another bank than the one before.
const uint STRIDE = DEPTH + 8;

// Rows of a and columns of b, with zeros past their edges. With `results`, 26 KiB.
shared float16_t aTile[TILE * STRIDE], bTile[TILE * STRIDE];
shared float results[TILE * TILE];

#define MATRIX(Element, Use) coopmat<Element, gl_ScopeSubgroup, SIDE, SIDE, gl_MatrixUse##Use>
MATRIX(float, Accumulator) sums[ACROSS * ACROSS];

uint firstRow, firstColumn;

// Neighbouring invocations read neighbouring addresses, whichever way b lies.
void stage(uint depth) {
  for (uint i = gl_LocalInvocationIndex; i < TILE * DEPTH; i += GROUP_SIZE) {
    uint line = i / DEPTH, p = i % DEPTH;
    const uint row = firstRow + line;
    aTile[line * STRIDE + p] =
        float16_t(row < m && depth + p < k ? LOAD(a, row * aStride + depth + p) : 0);
    if (bDepthStride != 1) line = i % TILE, p = i / TILE;
    const uint column = firstColumn + line, at = (depth + p) * bDepthStride + column * bColumnStride;
    bTile[line * STRIDE + p] = float16_t(column < n && depth + p < k ? LOAD(b, at) : 0);
  }
}

void multiply(uvec2 corner, uint depth) {
  for (uint p = 0; p < DEPTH && depth + p < k; p += SIDE) {
    [[unroll]] for (uint i = 0; i < ACROSS; ++i) {
      MATRIX(float16_t, A) rows;
      coopMatLoad(rows, aTile, (corner.x + i * SIDE) * STRIDE + p, STRIDE,
                  gl_CooperativeMatrixLayoutRowMajor);
      [[unroll]] for (uint j = 0; j < ACROSS; ++j) {
        MATRIX(float16_t, B) columns;
        coopMatLoad(columns, bTile, (corner.y + j * SIDE) * STRIDE + p, STRIDE,
                    gl_CooperativeMatrixLayoutColumnMajor);
        sums[i * ACROSS + j] = coopMatMulAdd(rows, columns, sums[i * ACROSS + j]);
      }
    }
  }
}

uvec2 cornerOf(uint quarter) { return uvec2(quarter / 2, quarter % 2) * QUARTER; }

bool isInside(uint quarter) {
  return quarter < 4 && firstRow + cornerOf(quarter).x < m && firstColumn + cornerOf(quarter).y < n;
}

void main() {
  if (groupIndex() >= items) return;
  const uint tilesDown = (m + TILE - 1) / TILE;
  firstRow = groupIndex() % tilesDown * TILE;
  firstColumn = groupIndex() / tilesDown * TILE;

  for (uint first = 0; first < 4; first += gl_NumSubgroups) {
    const uint quarter = first + gl_SubgroupID;
    [[unroll]] for (uint i = 0; i < ACROSS * ACROSS; ++i) sums[i] = MATRIX(float, Accumulator)(0);
    for (uint depth = 0; depth < k; depth += DEPTH) {
      stage(depth);
      barrier();
      if (isInside(quarter)) multiply(cornerOf(quarter), depth);
      barrier();
    }
    if (!isInside(quarter)) continue;
    [[unroll]] for (uint i = 0; i < ACROSS * ACROSS; ++i) {
      const uvec2 at = cornerOf(quarter) + uvec2(i / ACROSS, i % ACROSS) * SIDE;
      coopMatStore(sums[i], results, at.x * TILE + at.y, TILE, gl_CooperativeMatrixLayoutRowMajor);
    }
  }
  barrier();
  for (uint i = gl_LocalInvocationIndex; i < TILE * TILE; i += GROUP_SIZE) {
    const uint row = firstRow + i / TILE, column = firstColumn + i % TILE;
    if (row < m && column < n) emit(row, column, results[i]);
  }
}
