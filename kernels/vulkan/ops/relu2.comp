#version 450
#include "tensors.glsl"
#include "arithmetic.glsl"

NO_PARAMETERS
INPUT(0, x)
OUTPUT(1, y)

float square(float x) { return x * x; }

void main() {
  const uint i = invocationIndex();
  if (i < items) STORE(y, i, square(atLeast(LOAD(x, i), 0)));
}
