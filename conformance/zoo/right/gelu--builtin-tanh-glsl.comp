#version 450
layout(local_size_x = 64) in;
#include "../elements.glsl"
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint n; };

void main() {
  uint i = elementIndex();
  if (i >= n) return;
  float v = x[i];
  y[i] = 0.5 * v * (1 + tanh(clamp(0.7978845608 * (v + 0.044715 * v * v * v), -15, 15)));
}
