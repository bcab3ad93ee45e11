#version 450
#include "tensors.glsl"

PARAMETERS(uint cols; float eps;)
INPUT(0, x)
OUTPUT(1, y)

#include "norm.glsl"

void main() {
  joinTeam();
  const float inverse = inverseRoot(teamSquares() + eps);
  FOR_SHARE(j, cols) STORE(y, item * cols + j, LOAD(x, item * cols + j) * inverse);
}
