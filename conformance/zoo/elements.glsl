// What the zoo's shaders that give each element an invocation have in common. The elements are
// folded onto two axes, since one may hold only 65,535 workgroups.
uint elementIndex() {
  return gl_GlobalInvocationID.y * gl_NumWorkGroups.x * gl_WorkGroupSize.x + gl_GlobalInvocationID.x;
}
