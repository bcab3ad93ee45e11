#version 450
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint rows, cols; };
shared float partials[32];

float combine(float a, float b, bool largest) { return largest ? max(a, b) : a + b; }

float reduce(float value, bool largest) {
  for (uint reach = gl_SubgroupSize / 2; reach > 0; reach /= 2)
    value = combine(value, subgroupShuffleXor(value, reach), largest);
  if (gl_SubgroupInvocationID == 0) partials[gl_SubgroupID] = value;
  barrier();
  value = partials[0];
  for (uint i = 1; i < gl_NumSubgroups; ++i) value = combine(value, partials[i], largest);
  barrier();
  return value;
}

void main() {
  uint row = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  uint lane = gl_LocalInvocationIndex, start = row * cols;
  if (row >= rows) return;
  float top = uintBitsToFloat(0xff800000u), sum = 0;
  for (uint c = lane; c < cols; c += 128) top = max(top, x[start + c]);
  top = reduce(top, true);
  for (uint c = lane; c < cols; c += 128) sum += exp(x[start + c] - top);
  sum = reduce(sum, false);
  for (uint c = lane; c < cols; c += 128) y[start + c] = exp(x[start + c] - top) / sum;
}
