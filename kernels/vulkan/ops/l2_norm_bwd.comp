#version 450
#include "tensors.glsl"

PARAMETERS(uint cols; float eps;)
INPUT(0, x)
INPUT(1, dy)
OUTPUT(2, dx)

#include "norm.glsl"

// dx = (dy - x·(x·dy)/‖x‖²) / ‖x‖, or dy / eps where the norm is clamped.
void main() {
  joinTeam();
  const uint first = item * cols;
  const float squares = teamSquares();
  float overlap = 0;
  FOR_SHARE(j, cols) overlap += LOAD(x, first + j) * LOAD(dy, first + j);
  overlap = teamSum(overlap);

  const float norm = atLeast(squareRoot(squares), eps);
  const float along = norm > eps ? divide(overlap, squares) : 0;
  FOR_SHARE(j, cols) {
    STORE(dx, first + j, divide(LOAD(dy, first + j) - LOAD(x, first + j) * along, norm));
  }
}
