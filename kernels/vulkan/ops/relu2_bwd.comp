#version 450
#include "tensors.glsl"
#include "arithmetic.glsl"

NO_PARAMETERS
INPUT(0, x)
INPUT(1, dy)
OUTPUT(2, dx)

float slope(float x) { return 2 * atLeast(x, 0); }

void main() {
  const uint i = invocationIndex();
  if (i < items) ACCUMULATE(dx, i, LOAD(dy, i) * slope(LOAD(x, i)));
}
