#version 450
#include "../rows.glsl"
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint rows, cols; };

void main() {
  if (rowIndex() >= rows) return;
  uint start = rowIndex() * cols;
  float mine = minusInfinity, sum = 0;
  FOR_MY_COLUMNS(c, cols) {
    float raised = max(mine, x[start + c]);
    sum = sum * exp(mine - raised) + exp(x[start + c] - raised);
    mine = raised;
  }
  float largest = teamMax(mine);
  float logSum = log(teamSum(sum * exp(mine - largest)));
  FOR_MY_COLUMNS(c, cols) y[start + c] = (x[start + c] - largest) - logSum;
}
