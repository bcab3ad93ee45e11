#version 450
#include "../rows.glsl"
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint rows, cols; float eps; };

void main() {
  if (rowIndex() >= rows) return;
  uint start = rowIndex() * cols;
  float squares = 0;
  FOR_MY_COLUMNS(c, cols) squares += x[start + c] * x[start + c];
  float norm = max(sqrt(teamSum(squares)), eps);
  FOR_MY_COLUMNS(c, cols) y[start + c] = x[start + c] / norm;
}
