#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint n; float s; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  y[i] = x[i] * s;
}
