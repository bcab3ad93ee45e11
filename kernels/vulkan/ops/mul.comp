#version 450
#include "tensors.glsl"

NO_PARAMETERS
INPUT(0, a)
INPUT(1, b)
OUTPUT(2, y)

void main() {
  const uint i = invocationIndex();
  if (i < items) STORE(y, i, LOAD(a, i) * LOAD(b, i));
}
