#version 450
layout(local_size_x_id = 0) in;
#include "../elements.glsl"
layout(binding = 1) uniform Parameters { uint count; vec2 capAndInverse; };
layout(binding = 4) writeonly buffer Destination { float destination[]; };
layout(binding = 7) readonly buffer Source { float source[]; };

void main() {
  uint i = elementIndex();
  if (i >= count) return;
  destination[i] = capAndInverse.x * tanh(clamp(source[i] * capAndInverse.y, -15, 15));
}
