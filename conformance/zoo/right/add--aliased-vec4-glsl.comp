#version 450
layout(local_size_x = 64) in;
#include "../elements.glsl"
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };
layout(binding = 0) readonly buffer A4 { vec4 a4[]; };
layout(binding = 1) readonly buffer B4 { vec4 b4[]; };
layout(binding = 2) writeonly buffer Y4 { vec4 y4[]; };
layout(push_constant) uniform Parameters { uint n; };

void main() {
  uint i = elementIndex();
  if (i < n / 4) {
    y4[i] = a4[i] + b4[i];
  } else {
    for (uint j = 4 * i; j < n; ++j) y[j] = a[j] + b[j];
  }
}
