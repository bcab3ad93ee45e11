#version 450
#include "causal.glsl"
#include "team.glsl"

INPUT(0, s)
OUTPUT(1, p)

#define LOGIT(i) LOAD(s, i)
#include "softmax.glsl"

void main() {
  joinTeam();
  const uint first = item * keys;
  const Normaliser row = teamNormaliser(first, visibleKeys(item));
  FOR_SHARE(j, visibleKeys(item)) STORE(p, first + j, probability(LOGIT(first + j), row));
}
