#version 450
#include "tensors.glsl"

PARAMETERS(uint cols;)
INPUT(0, x)
OUTPUT(1, y)

#include "team.glsl"
#define LOGIT(i) LOAD(x, i)
#include "softmax.glsl"

void main() {
  joinTeam();
  const uint first = item * cols;
  const Normaliser row = teamNormaliser(first, cols);
  FOR_SHARE(j, cols) STORE(y, first + j, probability(LOGIT(first + j), row));
}
