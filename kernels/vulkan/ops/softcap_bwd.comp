#version 450
#include "tensors.glsl"
#include "arithmetic.glsl"

PARAMETERS(float cap;)
INPUT(0, y)
INPUT(1, dy)
OUTPUT(2, dx)

float slope(float y) {
  const float ratio = divide(y, cap);
  return 1 - ratio * ratio;
}

void main() {
  const uint i = invocationIndex();
  if (i < items) ACCUMULATE(dx, i, LOAD(dy, i) * slope(LOAD(y, i)));
}
