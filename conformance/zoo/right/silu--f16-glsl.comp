#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(local_size_x = 64) in;
#include "../elements.glsl"
layout(binding = 0) readonly buffer X { float16_t x[]; };
layout(binding = 1) writeonly buffer Y { float16_t y[]; };
layout(push_constant) uniform Parameters { uint n; };

void main() {
  uint i = elementIndex();
  if (i >= n) return;
  float v = float(x[i]);
  y[i] = float16_t(v / (1 + exp(-v)));
}
