#version 450
#include "tensors.glsl"
#include "arithmetic.glsl"

PARAMETERS(uint cols; float eps;)
INPUT(0, x)
INPUT(1, gain)
INPUT(2, bias)
OUTPUT(3, y)

#include "team.glsl"

float centred(uint i, float mean) {
  precise float difference = LOAD(x, i) - mean;
  return difference;
}

// The variance takes a pass of its own, so that a large mean cancels nothing.
void main() {
  joinTeam();
  const uint first = item * cols;
  float sum = 0;
  FOR_SHARE(j, cols) sum += LOAD(x, first + j);
  const float mean = divide(teamSum(sum), cols);

  float squares = 0;
  FOR_SHARE(j, cols) {
    const float deviation = centred(first + j, mean);
    squares += deviation * deviation;
  }
  const float inverse = inverseRoot(divide(teamSum(squares), cols) + eps);
  FOR_SHARE(j, cols) {
    STORE(y, first + j, centred(first + j, mean) * inverse * LOAD(gain, j) + LOAD(bias, j));
  }
}
