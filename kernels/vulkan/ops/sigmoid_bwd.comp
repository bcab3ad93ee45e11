#version 450
#include "tensors.glsl"

NO_PARAMETERS
INPUT(0, y)
INPUT(1, dy)
OUTPUT(2, dx)

float slope(float y) {
  precise float product = y * (1 - y);
  return product;
}

void main() {
  const uint i = invocationIndex();
  if (i < items) ACCUMULATE(dx, i, LOAD(dy, i) * slope(LOAD(y, i)));
}
