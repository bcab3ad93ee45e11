#version 450
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(binding = 2) coherent buffer Partials { float partials[][4]; };
layout(binding = 3) buffer Counts { uint counts[]; };
layout(push_constant) uniform Parameters { uint rows, cols; };

void main() {
  uint row = gl_WorkGroupID.z * gl_NumWorkGroups.y + gl_WorkGroupID.y, part = gl_WorkGroupID.x;
  if (row >= rows) return;
  if (CLEARS) {
    counts[row] = 0;
    return;
  }
  float sum = 0;
  for (uint c = part; c < cols; c += 4) sum += x[row * cols + c];
  partials[row][part] = sum;
  memoryBarrierBuffer();
  if (atomicAdd(counts[row], 1) != 3) return;
  memoryBarrierBuffer();
  y[row] = (partials[row][0] + partials[row][1]) + (partials[row][2] + partials[row][3]);
}
