#version 450
// y[m,n] = a[m,k]·b[k,n] as it is first taught: a 16 × 16 tile, and one sum to an invocation.
// Every size is a multiple of 16.
layout(local_size_x = 16, local_size_y = 16) in;
layout(push_constant) uniform Sizes { uint k, n; };
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };

shared float aTile[16][16], bTile[16][16];

void main() {
  const uvec2 own = gl_LocalInvocationID.xy, at = gl_GlobalInvocationID.xy;
  float sum = 0;
  for (uint first = 0; first < k; first += 16) {
    aTile[own.y][own.x] = a[at.y * k + first + own.x];
    bTile[own.y][own.x] = b[(first + own.y) * n + at.x];
    barrier();
    for (uint p = 0; p < 16; ++p) sum += aTile[own.y][p] * bTile[p][own.x];
    barrier();
  }
  y[at.y * n + at.x] = sum;
}
