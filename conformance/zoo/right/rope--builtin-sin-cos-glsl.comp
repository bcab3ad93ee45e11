#version 450
layout(local_size_x = 64) in;
#include "../elements.glsl"
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) readonly buffer Freqs { float freqs[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint batch, t, heads, dim, offset; };

void main() {
  uint i = elementIndex();
  if (i >= batch * t * heads * dim / 2) return;
  uint position = i / (heads * dim / 2) % t + offset;
  float angle = float(position) * freqs[i % (dim / 2)];
  float a = x[2 * i], b = x[2 * i + 1];
  y[2 * i] = a * cos(angle) - b * sin(angle);
  y[2 * i + 1] = a * sin(angle) + b * cos(angle);
}
