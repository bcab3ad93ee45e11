#version 450
#include "tensors.glsl"
#include "functions.glsl"

NO_PARAMETERS
INPUT(0, x)
INPUT(1, dy)
OUTPUT(2, dx)

// sigmoid(-x) is 1 - sigmoid(x) without the cancellation.
float slope(float x) { return timesSigmoid(1 + within(x, EXP_LIMIT) * sigmoid(-x), vec2(x, 0)); }

void main() {
  const uint i = invocationIndex();
  if (i < items) ACCUMULATE(dx, i, LOAD(dy, i) * slope(LOAD(x, i)));
}
