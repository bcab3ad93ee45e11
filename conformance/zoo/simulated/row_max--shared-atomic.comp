#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { int x[]; };
layout(binding = 1) writeonly buffer Y { int y[]; };
layout(push_constant) uniform Parameters { uint rows, cols; };
shared int top;

// From a float's bits to an integer in the same order, and back.
int ordered(int bits) { return bits < 0 ? bits ^ 0x7fffffff : bits; }

void main() {
  uint row = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  uint lane = gl_LocalInvocationIndex;
  if (row >= rows) return;
  if (lane == 0) top = int(0x80000000u);
  barrier();
  for (uint c = lane; c < cols; c += 64) {
    int value = ordered(x[row * cols + c]);
    if (value > top) atomicMax(top, value);
  }
  barrier();
  if (lane == 0) y[row] = ordered(top);
}
