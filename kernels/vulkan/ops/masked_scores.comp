#version 450
// A team computes one row's scores for four keys.
#include "causal.glsl"
#include "team.glsl"

INPUT(0, q)
INPUT(1, k)
OUTPUT(2, s)

void main() {
  joinTeam();
  const uint quads = (keys + 3) / 4;
  const uint row = item / quads, key = item % quads * 4;
  const uint visible = visibleKeys(row);
  const uint count = key < visible ? min(4, visible - key) : 0;
  const uvec4 keyStarts = fourFrom(key, visible) * (heads * dim) + kvStart(row);

  vec4 sums = vec4(0);
  FOR_SHARE(d, count > 0 ? dim : 0) sums += LOAD(q, row * dim + d) * LOAD4(k, d, keyStarts);
  precise vec4 scores = teamSum4(sums) * scale;
  FOR_SHARE(j, count) STORE(s, row * keys + key + j, scores[j]);
}
