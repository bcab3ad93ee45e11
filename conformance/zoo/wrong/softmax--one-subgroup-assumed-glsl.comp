#version 450
#define TEAM 32
#include "../rows.glsl"
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint rows, cols; };

void main() {
  if (rowIndex() >= rows) return;
  uint start = rowIndex() * cols;
  float largest = minusInfinity, sum = 0;
  FOR_MY_COLUMNS(c, cols) largest = max(largest, x[start + c]);
  largest = subgroupMax(largest);
  FOR_MY_COLUMNS(c, cols) sum += exp(x[start + c] - largest);
  sum = subgroupAdd(sum);
  FOR_MY_COLUMNS(c, cols) y[start + c] = exp(x[start + c] - largest) / sum;
}
