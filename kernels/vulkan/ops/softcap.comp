#version 450
#include "tensors.glsl"
#include "functions.glsl"

PARAMETERS(float cap;)
INPUT(0, x)
OUTPUT(1, y)

void main() {
  const uint i = invocationIndex();
  if (i < items) STORE(y, i, cap * hyperbolicTangent(divide(LOAD(x, i), cap)));
}
