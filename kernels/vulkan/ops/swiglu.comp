#version 450
#include "tensors.glsl"
#include "functions.glsl"

NO_PARAMETERS
INPUT(0, gate)
INPUT(1, up)
OUTPUT(2, y)

void main() {
  const uint i = invocationIndex();
  if (i < items) STORE(y, i, silu(LOAD(gate, i)) * LOAD(up, i));
}
