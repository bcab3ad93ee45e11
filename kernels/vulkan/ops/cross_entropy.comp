#version 450
#include "tensors.glsl"

PARAMETERS(uint count;)
INPUT(0, x)
TENSOR(1, readonly, int, labels)
TENSOR(2, restrict, float, rowLosses)
OUTPUT(3, loss)

#include "team.glsl"
#define LOGIT(i) LOAD(x, i)
#include "softmax.glsl"

// A team for each row of `count` logits.
void findRowLoss() {
  const Normaliser row = teamNormaliser(item * count, count);
  if (item >= items || lane > 0) return;
  const uint label = AT(labels, item);  // A negative one becomes too large.
  float rowLoss = 0;
  if (label < count) {
    rowLoss = -logProbability(LOGIT(item * count + label), row.maximum, logarithm(row.total));
  }
  AT(rowLosses, item) = rowLoss;
}

// One team for all `count` rows.
void sumRowLosses() {
  float sum = 0;
  FOR_SHARE(i, count) sum += AT(rowLosses, i);
  sum = teamSum(sum);
  if (item < items && lane == 0) STORE(loss, 0, sum);
}

void main() {
  joinTeam();
  if (VARIANT == 0) findRowLoss(); else sumRowLosses();
}
