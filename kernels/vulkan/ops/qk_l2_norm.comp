#version 450
// Runs once on q and once on k. A lane overwrites only elements that no other lane reads.
#include "tensors.glsl"

PARAMETERS(uint cols; float eps;)
OUTPUT(0, x)

#include "norm.glsl"

void main() {
  joinTeam();
  const float norm = atLeast(squareRoot(teamSquares()), eps);
  FOR_SHARE(j, cols) STORE(x, item * cols + j, divide(LOAD(x, item * cols + j), norm));
}
