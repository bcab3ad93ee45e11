#version 450
layout(local_size_x = 64) in;
#include "../elements.glsl"
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint n; };

void main() {
  uint i = elementIndex();
  float v = x[i], inner = clamp(v, -10, 10);
  inner = 0.7978845608 * (inner + 0.044715 * inner * inner * inner);
  float result = 0.5 * v * (1 + tanh(clamp(inner, -15, 15)));
  if (i < n) y[i] = result;
}
