#version 450
#include "../rows.glsl"
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) readonly buffer Bias { float bias[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint rows, cols; };

void main() {
  if (rowIndex() >= rows) return;
  uint start = rowIndex() * cols;
  FOR_MY_COLUMNS(c, cols) y[start + c] = x[start + c] + bias[c];
}
