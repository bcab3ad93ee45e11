#version 450
const uint tile = 4;
layout(local_size_x = tile, local_size_y = tile) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint m, k, n; };
shared float left[tile][tile], right[tile][tile];

void main() {
  uint across = gl_LocalInvocationID.x, down = gl_LocalInvocationID.y;
  uint column = gl_GlobalInvocationID.x, row = gl_GlobalInvocationID.y;
  float sum = 0;
  for (uint base = 0; base < k; base += tile) {
    left[down][across] = row < m ? a[row * k + base + across] : 0;
    right[down][across] = column < n && base + down < k ? b[(base + down) * n + column] : 0;
    barrier();
    for (uint j = 0; j < tile; ++j) sum = fma(left[down][j], right[j][across], sum);
    barrier();
  }
  if (row < m && column < n) y[row * n + column] = sum;
}
