#version 450
#include "../rows.glsl"
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) readonly buffer Gain { float gain[]; };
layout(binding = 2) readonly buffer Bias { float bias[]; };
layout(binding = 3) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint rows, cols; float eps; };

void main() {
  if (rowIndex() >= rows) return;
  uint start = rowIndex() * cols;
  float sum = 0, squares = 0;
  FOR_MY_COLUMNS(c, cols) {
    sum += x[start + c];
    squares += x[start + c] * x[start + c];
  }
  float mean = teamSum(sum) / cols;
  float scale = inversesqrt(max(teamSum(squares) / cols - mean * mean, 0) + eps);
  FOR_MY_COLUMNS(c, cols) y[start + c] = (x[start + c] - mean) * scale * gain[c] + bias[c];
}
