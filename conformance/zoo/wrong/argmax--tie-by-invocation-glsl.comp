#version 450
#include "../rows.glsl"
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Index { uint index[]; };
layout(push_constant) uniform Parameters { uint n; };
shared uint winners[team];

void main() {
  uint best = min(gl_LocalInvocationID.x, n - 1);
  FOR_MY_COLUMNS(i, n) if (x[i] > x[best]) best = i;
  winners[gl_LocalInvocationID.x] = best;
  barrier();
  if (gl_LocalInvocationID.x != 0) return;
  for (uint i = 1; i < team; ++i) if (x[winners[i]] > x[best]) best = winners[i];
  index[0] = best;
}
