#version 450
layout(local_size_x = 16) in;
layout(binding = 0) readonly buffer Dy { float dy[]; };
layout(binding = 1) buffer Dbias { uint dbias[]; };
layout(push_constant) uniform Parameters { uint rows, cols; };

void main() {
  uint column = gl_GlobalInvocationID.x;
  if (column >= cols) return;
  float sum = 0;
  for (uint row = gl_WorkGroupID.y; row < rows; row += 4) sum += dy[row * cols + column];
  uint seen = dbias[column], expected;
  do {
    expected = seen;
    seen = atomicCompSwap(dbias[column], expected, floatBitsToUint(uintBitsToFloat(seen) + sum));
  } while (seen != expected);
}
