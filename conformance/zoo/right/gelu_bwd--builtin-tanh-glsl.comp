#version 450
layout(local_size_x = 64) in;
#include "../elements.glsl"
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) readonly buffer Dy { float dy[]; };
layout(binding = 2) buffer Dx { float dx[]; };
layout(push_constant) uniform Parameters { uint n; };

void main() {
  uint i = elementIndex();
  if (i >= n) return;
  float v = x[i], inner = 0.7978845608 * (v + 0.044715 * v * v * v);
  float t = abs(inner) > 15 ? sign(inner) : tanh(inner);
  float slope = 0.7978845608 * (1 + 0.134145 * v * v);
  dx[i] += dy[i] * (0.5 * (1 + t) + 0.5 * v * (1 - t * t) * slope);
}
