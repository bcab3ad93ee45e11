#version 450
#include "tensors.glsl"

NO_PARAMETERS
INPUT(0, x)
OUTPUT(1, y)

void main() {
  const uint i = invocationIndex();
  if (i < items) ACCUMULATE(y, i, LOAD(x, i));
}
