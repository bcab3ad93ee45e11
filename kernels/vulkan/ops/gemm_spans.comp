#version 450
// Adds up what gemm.comp left in `partial` for each span of k, one element of y to an invocation.
#include "product.glsl"

void main() {
  const uint i = invocationIndex();
  if (i >= items) return;
  float sum = 0;
  for (uint span = 0; span * spanDepth < k; ++span) sum += AT(partial, span * items + i);
  emit(i / n, i % n, sum);
}
