// Include after team.glsl, with LOGIT(i) defined as the load of a logit.
#include "functions.glsl"

// Of a row, whose softmax is e^(x - maximum) / total.
struct Normaliser {
  float maximum;
  float total;
};

// Of the `count` logits from `first`.
Normaliser teamNormaliser(uint first, uint count) {
  float maximum = -INFINITY;
  FOR_SHARE(j, count) maximum = max(maximum, LOGIT(first + j));
  maximum = teamMax(maximum);
  float total = 0;
  FOR_SHARE(j, count) total += weight(LOGIT(first + j), maximum);
  return Normaliser(maximum, teamSum(total));
}

float probability(float logit, Normaliser row) {
  return divide(weight(logit, row.maximum), row.total);
}

float logProbability(float logit, float maximum, float logTotal) {
  precise float result = (logit - maximum) - logTotal;
  return result;
}
