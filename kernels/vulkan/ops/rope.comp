#version 450
#include "rope.glsl"

void main() {
  const uint i = invocationIndex();
  if (i >= items) return;
  const uvec2 at = neighbours(i);
  const vec2 pair = rotated(i, at, 1);
  STORE(y, at.x, pair.x);
  STORE(y, at.y, pair.y);
}
