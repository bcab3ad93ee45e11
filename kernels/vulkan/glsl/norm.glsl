// Include after declaring `cols` and the tensor x.
#include "arithmetic.glsl"
#include "team.glsl"

// Of the team's row of x.
float teamSquares() {
  float sum = 0;
  FOR_SHARE(j, cols) {
    const float value = LOAD(x, item * cols + j);
    sum += value * value;
  }
  return teamSum(sum);
}
