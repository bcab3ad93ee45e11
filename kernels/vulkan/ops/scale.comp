#version 450
#include "tensors.glsl"

PARAMETERS(float s;)
INPUT(0, x)
OUTPUT(1, y)

void main() {
  const uint i = invocationIndex();
  if (i < items) STORE(y, i, LOAD(x, i) * s);
}
