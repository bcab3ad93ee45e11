#version 450
layout(local_size_x = 64) in;
#include "../elements.glsl"
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint n; };

void main() {
  uint i = elementIndex();
  if (i >= n) return;
  y[i] = 1 / (1 + exp2(-1.4426950409 * x[i]));
}
