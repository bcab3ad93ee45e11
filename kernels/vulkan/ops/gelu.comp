#version 450
#include "tensors.glsl"
#include "gelu.glsl"

NO_PARAMETERS
INPUT(0, x)
OUTPUT(1, y)

float gelu(float x) {
  return timesSigmoid(atLeast(x, -GELU_LIMIT), geluArgument(within(x, GELU_LIMIT)));
}

void main() {
  const uint i = invocationIndex();
  if (i < items) STORE(y, i, gelu(LOAD(x, i)));
}
