#version 450
#extension GL_EXT_shader_atomic_float : require
layout(local_size_x = 64) in;
#include "../elements.glsl"
layout(binding = 0) readonly buffer Dy { float dy[]; };
layout(binding = 1) buffer Dbias { float dbias[]; };
layout(push_constant) uniform Parameters { uint rows, cols; };

void main() {
  uint i = elementIndex();
  if (i >= rows * cols) return;
  atomicAdd(dbias[i % cols], dy[i]);
}
