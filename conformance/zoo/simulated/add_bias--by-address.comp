#version 450
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 64) in;
#include "../elements.glsl"
layout(buffer_reference, buffer_reference_align = 4) buffer Floats { float at[]; };
layout(push_constant) uniform Parameters { Floats x, bias, y; uint rows, cols; };

void main() {
  uint i = elementIndex(), row = i / cols;
  if (row < rows) y.at[i] = x.at[i] + bias.at[i - row * cols];
}
