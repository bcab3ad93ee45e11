#version 450
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(binding = 2) coherent buffer Sums { float sums[][16]; };
layout(push_constant) uniform Parameters { uint rows, cols; float eps; };

void main() {
  uint row = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  uint lane = gl_LocalInvocationIndex, start = row * cols;
  if (row >= rows) return;
  float squares = 0;
  for (uint c = lane; c < cols; c += 16) squares += x[start + c] * x[start + c];
  sums[row][lane] = squares;
  memoryBarrierBuffer();
  barrier();
  squares = 0;
  for (uint i = 0; i < 16; ++i) squares += sums[row][i];
  for (uint c = lane; c < cols; c += 16) y[start + c] = x[start + c] * inversesqrt(squares + eps);
}
