#version 450
#include "tensors.glsl"
#include "gelu.glsl"

NO_PARAMETERS
INPUT(0, x)
INPUT(1, dy)
OUTPUT(2, dx)

// The derivative of x·sigmoid(z) is sigmoid(z)·(1 + x·z′·sigmoid(-z)).
float slope(float x) {
  x = within(x, GELU_LIMIT);
  const vec2 z = geluArgument(x);
  const float zSlope = GELU_LINEAR.x + 3 * GELU_CUBIC.x * (x * x);
  return timesSigmoid(1 + timesSigmoid(x * zSlope, -z), z);
}

void main() {
  const uint i = invocationIndex();
  if (i < items) ACCUMULATE(dx, i, LOAD(dy, i) * slope(LOAD(x, i)));
}
