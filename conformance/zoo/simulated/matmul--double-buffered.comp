#version 450
const uint tile = 8;
layout(local_size_x = tile, local_size_y = tile) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint m, k, n; };
shared float left[2][tile][tile], right[2][tile][tile];

void main() {
  uint across = gl_LocalInvocationID.x, down = gl_LocalInvocationID.y;
  uint column = gl_GlobalInvocationID.x, row = gl_GlobalInvocationID.y;
  float sum = 0;
  for (uint base = 0, set = 0; base < k; base += tile, set ^= 1) {
    if (row < m) left[set][down][across] = base + across < k ? a[row * k + base + across] : 0;
    right[set][down][across] = column < n && base + down < k ? b[(base + down) * n + column] : 0;
    barrier();
    for (uint j = 0; j < tile; ++j) sum += left[set][down][j] * right[set][j][across];
  }
  if (row < m && column < n) y[row * n + column] = sum;
}
