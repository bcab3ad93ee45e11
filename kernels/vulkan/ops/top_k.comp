#version 450
// One pass of a stable merge sort that keeps only the head of each run. x is `count` values in
// descending runs of `run`, and y gets each two runs merged and cut to `kept`. An invocation finds
// its value's rank by bisecting the other run. Invocations past `count` pad y with -∞.
#include "tensors.glsl"
#include "order.glsl"

PARAMETERS(uint count; uint run; uint kept;)
INPUT(0, x)
OUTPUT(1, y)

uint rankOf(uint i, int order) {
  const uint own = i / run;
  const uint otherStart = min((own ^ 1) * run, count);
  const int leastAhead = own % 2 == 1 ? order : order + 1;  // The earlier run wins a tie.
  uint low = 0, high = min(run, count - otherStart);
  while (low < high) {
    const uint middle = (low + high) / 2;
    const bool ahead = orderOf(LOAD_BITS(x, otherStart + middle)) >= leastAhead;
    if (ahead) low = middle + 1; else high = middle;
  }
  return i % run + low;
}

void main() {
  const uint i = invocationIndex();
  if (i < count) {
    const uint bits = withoutNan(LOAD_BITS(x, i));
    const uint rank = rankOf(i, orderOf(bits));
    if (rank < kept) STORE_BITS(y, i / (2 * run) * kept + rank, bits);
  } else if (i < items) {
    STORE_BITS(y, i, MINUS_INFINITY_BITS);
  }
}
