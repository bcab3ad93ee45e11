#version 450
#include "tensors.glsl"
#include "order.glsl"

PARAMETERS(uint n;)
INPUT(0, x)
TENSOR(1, writeonly, uint, index)

#include "team.glsl"

// A candidate is (order, index). The lower index wins a tie.
ivec2 better(ivec2 a, ivec2 b) { return b.x > a.x || (b.x == a.x && b.y < a.y) ? b : a; }
TEAM_REDUCTION(ivec2, teamBest, better)

void main() {
  joinTeam();
  ivec2 best = ivec2(orderOf(MINUS_INFINITY_BITS), 0);
  FOR_SHARE(i, n) best = better(best, ivec2(orderOf(LOAD_BITS(x, i)), i));
  best = teamBest(best);
  if (item < items && lane == 0) AT(index, 0) = best.y;
}
