#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#include "../rows.glsl"
layout(binding = 0) readonly buffer X { float16_t x[]; };
layout(binding = 1) readonly buffer Gain { float16_t gain[]; };
layout(binding = 2) writeonly buffer Y { float16_t y[]; };
layout(push_constant) uniform Parameters { uint rows, cols; float eps; };

void main() {
  if (rowIndex() >= rows) return;
  uint start = rowIndex() * cols;
  float squares = 0;
  FOR_MY_COLUMNS(c, cols) squares += float(x[start + c]) * float(x[start + c]);
  float scale = inversesqrt(teamSum(squares) / cols + eps);
  FOR_MY_COLUMNS(c, cols) y[start + c] = float16_t(float(x[start + c]) * scale * float(gain[c]));
}
