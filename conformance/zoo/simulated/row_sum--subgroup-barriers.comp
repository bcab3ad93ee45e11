#version 450
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint rows, cols; };
shared float sums[128];

void main() {
  uint row = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  uint lane = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
  if (row >= rows) return;
  float sum = 0;
  for (uint c = lane; c < cols; c += 128) sum += x[row * cols + c];
  sums[lane] = sum;
  for (uint reach = gl_SubgroupSize / 2; reach > 0; reach /= 2) {
    subgroupBarrier();
    if (gl_SubgroupInvocationID < reach) sums[lane] += sums[lane + reach];
  }
  barrier();
  if (lane != 0) return;
  sum = 0;
  for (uint i = 0; i < 128; i += gl_SubgroupSize) sum += sums[i];
  y[row] = sum;
}
