#version 450
#include "tensors.glsl"

PARAMETERS(uint cols; float eps;)
INPUT(0, x)
INPUT(1, gain)
OUTPUT(2, y)

#include "norm.glsl"

void main() {
  joinTeam();
  const float inverse = inverseRoot(divide(teamSquares(), cols) + eps);
  FOR_SHARE(j, cols) STORE(y, item * cols + j, LOAD(x, item * cols + j) * inverse * LOAD(gain, j));
}
