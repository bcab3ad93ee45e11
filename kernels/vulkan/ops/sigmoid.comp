#version 450
#include "tensors.glsl"
#include "functions.glsl"

NO_PARAMETERS
INPUT(0, x)
OUTPUT(1, y)

void main() {
  const uint i = invocationIndex();
  if (i < items) STORE(y, i, sigmoid(LOAD(x, i)));
}
