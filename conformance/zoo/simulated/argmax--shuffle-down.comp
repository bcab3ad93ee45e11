#version 450
#extension GL_KHR_shader_subgroup_shuffle_relative : require
layout(local_size_x = 128) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Index { uint index; };
layout(push_constant) uniform Parameters { uint n; };
shared float bests[32];
shared uint places[32];

float best = uintBitsToFloat(0xff800000u);
uint place = 0xffffffffu;

void consider(float value, uint at) {
  if (value > best || (value == best && at < place)) {
    best = value;
    place = at;
  }
}

void main() {
  for (uint i = gl_LocalInvocationIndex; i < n; i += 128) consider(x[i], i);
  for (uint reach = gl_SubgroupSize / 2; reach > 0; reach /= 2)
    consider(subgroupShuffleDown(best, reach), subgroupShuffleDown(place, reach));
  if (gl_SubgroupInvocationID == 0) {
    bests[gl_SubgroupID] = best;
    places[gl_SubgroupID] = place;
  }
  barrier();
  if (gl_LocalInvocationIndex != 0) return;
  for (uint i = 0; i < gl_NumSubgroups; ++i) consider(bests[i], places[i]);
  index = place;
}
