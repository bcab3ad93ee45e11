#version 450
// The product for few rows, as in decoding: a team computes four neighbouring elements of y.
#include "product.glsl"
#include "team.glsl"

void main() {
  if (bDepthStride == 1) joinTeam(); else joinInterleavedTeam();
  const uint quads = (n + 3) / 4;
  const uint row = item / quads, column = item % quads * 4;
  const uvec4 columns = fourFrom(column, n) * bColumnStride;

  vec4 sums = vec4(0);
  FOR_SHARE(p, k) sums += LOAD(a, row * aStride + p) * LOAD4(b, p * bDepthStride, columns);
  sums = teamSum4(sums);
  FOR_SHARE(j, min(4, n - column)) emit(row, column + j, sums[j]);
}
