#version 450
#define TEAM 32
#include "../rows.glsl"
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint rows, cols; float eps; };

void main() {
  if (rowIndex() >= rows) return;
  uint start = rowIndex() * cols;
  uint me = gl_LocalInvocationID.x;
  float squares = 0;
  FOR_MY_COLUMNS(c, cols) squares += x[start + c] * x[start + c];
  partials[me] = squares;
  for (uint gap = team / 2; gap > 0; gap /= 2) {
    if (me < gap) partials[me] += partials[me + gap];
  }
  barrier();
  FOR_MY_COLUMNS(c, cols) y[start + c] = x[start + c] * inversesqrt(partials[0] + eps);
}
