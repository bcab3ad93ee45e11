#version 450
// Here x is the operand dy, and y is dx.
#include "rope.glsl"

void main() {
  const uint i = invocationIndex();
  if (i >= items) return;
  const uvec2 at = neighbours(i);
  const vec2 pair = rotated(i, at, -1);
  ACCUMULATE(y, at.x, pair.x);
  ACCUMULATE(y, at.y, pair.y);
}
