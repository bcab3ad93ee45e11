#version 450
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) readonly buffer Gain { float gain[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint rows, cols; float eps; };
shared float sums[32];
shared float factor;

void main() {
  uint row = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  uint lane = gl_LocalInvocationIndex, start = row * cols;
  if (row >= rows) return;
  float squares = 0;
  for (uint c = lane; c < cols; c += 32) squares += x[start + c] * x[start + c];
  sums[lane] = squares;
  barrier();
  for (uint reach = 16; reach > 0; reach /= 2) {
    if (lane < reach) sums[lane] += sums[lane + reach];
    barrier();
  }
  factor = inversesqrt(sums[0] / cols + eps);
  for (uint c = lane; c < cols; c += 32) y[start + c] = x[start + c] * factor * gain[c];
}
