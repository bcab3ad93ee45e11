#version 450
#include "tensors.glsl"

PARAMETERS(uint cols;)
INPUT(0, x)
INPUT(1, bias)
OUTPUT(2, y)

void main() {
  const uint i = invocationIndex();
  if (i < items) STORE(y, i, LOAD(x, i) + LOAD(bias, i % cols));
}
