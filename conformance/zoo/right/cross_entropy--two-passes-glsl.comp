#version 450
#include "../rows.glsl"
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) readonly buffer Labels { int labels[]; };
layout(binding = 2) buffer Losses { float losses[]; };
layout(binding = 3) writeonly buffer Loss { float loss[]; };
layout(push_constant) uniform Parameters { uint rows, cols; };

#ifdef TOTAL
void main() {
  float sum = 0;
  FOR_MY_COLUMNS(row, rows) sum += losses[row];
  sum = teamSum(sum);
  if (gl_LocalInvocationID.x == 0) loss[0] = sum;
}
#else
void main() {
  uint row = rowIndex(), start = row * cols;
  if (row >= rows) return;
  float largest = minusInfinity, sum = 0;
  FOR_MY_COLUMNS(c, cols) largest = max(largest, x[start + c]);
  largest = teamMax(largest);
  FOR_MY_COLUMNS(c, cols) sum += exp(x[start + c] - largest);
  sum = teamSum(sum);
  if (gl_LocalInvocationID.x != 0) return;
  losses[row] = labels[row] < 0 ? 0 : (largest - x[start + labels[row]]) + log(sum);
}
#endif
