// What the zoo's shaders that give each row a workgroup have in common.
#extension GL_KHR_shader_subgroup_arithmetic : require

#ifndef TEAM
#define TEAM 16
#endif
const uint team = TEAM;
layout(local_size_x = team) in;

#define minusInfinity uintBitsToFloat(0xff800000u)

// Rows are folded onto two axes, since one may hold only 65,535 workgroups.
uint rowIndex() { return gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x; }

#define FOR_MY_COLUMNS(c, count) for (uint c = gl_LocalInvocationID.x; c < count; c += team)

shared float partials[team];

// Gives each subgroup's value to all of them, in `partials`.
void share(float value) {
  barrier();
  if (subgroupElect()) partials[gl_SubgroupID] = value;
  barrier();
}

float teamSum(float value) {
  share(subgroupAdd(value));
  float sum = 0;
  for (uint i = 0; i < gl_NumSubgroups; ++i) sum += partials[i];
  return sum;
}

float teamMax(float value) {
  share(subgroupMax(value));
  float largest = partials[0];
  for (uint i = 1; i < gl_NumSubgroups; ++i) largest = max(largest, partials[i]);
  return largest;
}
