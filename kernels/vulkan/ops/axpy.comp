#version 450
#include "tensors.glsl"

NO_PARAMETERS
INPUT(0, x)
INPUT(1, s)
OUTPUT(2, y)

void main() {
  const uint i = invocationIndex();
  if (i < items) ACCUMULATE(y, i, LOAD(s, 0) * LOAD(x, i));
}
