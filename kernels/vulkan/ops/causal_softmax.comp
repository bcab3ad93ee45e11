#version 450
#include "causal.glsl"
#include "team.glsl"

SCORES(0, readonly, s)
SCORES(1, writeonly, p)

#define LOGIT(i) LOAD_SCORE(s, i)
#include "softmax.glsl"

void main() {
  joinTeam();
  const uint first = item * keys;
  const Normaliser row = teamNormaliser(first, visibleKeys(item));
  FOR_SHARE(j, visibleKeys(item)) { STORE_SCORE(p, first + j, probability(LOGIT(first + j), row)); }
}
