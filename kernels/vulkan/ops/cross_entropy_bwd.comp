#version 450
#include "tensors.glsl"

PARAMETERS(uint cols;)
INPUT(0, x)
TENSOR(1, readonly, int, labels)
OUTPUT(2, dx)

#include "team.glsl"
#define LOGIT(i) LOAD(x, i)
#include "softmax.glsl"

void main() {
  joinTeam();
  const uint first = item * cols;
  const Normaliser row = teamNormaliser(first, cols);
  int label = -1;
  if (item < items) label = AT(labels, item);
  FOR_SHARE(j, cols) {
    STORE(dx, first + j, label < 0 ? 0 : probability(LOGIT(first + j), row) - float(j == label));
  }
}
