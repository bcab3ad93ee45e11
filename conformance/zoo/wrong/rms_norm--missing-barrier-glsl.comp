#version 450
#define TEAM 32
#include "../rows.glsl"
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) readonly buffer Gain { float gain[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint rows, cols; float eps; };

void main() {
  if (rowIndex() >= rows) return;
  uint start = rowIndex() * cols;
  float squares = 0;
  FOR_MY_COLUMNS(c, cols) squares += x[start + c] * x[start + c];
  partials[gl_LocalInvocationID.x] = squares;
  squares = 0;
  for (uint i = 0; i < team; ++i) squares += partials[i];
  float scale = inversesqrt(squares / cols + eps);
  FOR_MY_COLUMNS(c, cols) y[start + c] = x[start + c] * scale * gain[c];
}
