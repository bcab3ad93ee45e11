#version 450
// A team computes four elements of one row of y.
#include "causal.glsl"
#include "team.glsl"

INPUT(0, p)
INPUT(1, v)
OUTPUT(2, y)

void main() {
  joinInterleavedTeam();
  const uint quads = (dim + 3) / 4;
  const uint row = item / quads, d = item % quads * 4;
  const uvec4 elements = fourFrom(d, dim) + kvStart(row);

  vec4 sums = vec4(0);
  FOR_SHARE(j, visibleKeys(row)) {
    sums += LOAD(p, row * keys + j) * LOAD4(v, j * heads * dim, elements);
  }
  sums = teamSum4(sums);
  FOR_SHARE(j, min(4, dim - d)) STORE(y, row * dim + d + j, sums[j]);
}
