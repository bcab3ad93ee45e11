#version 450
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) readonly buffer Gain { float gain[]; };
layout(binding = 2) readonly buffer Bias { float bias[]; };
layout(binding = 3) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Parameters { uint rows, cols; float eps; };

float mean(float value) {
  for (uint reach = 16; reach > 0; reach /= 2) value += subgroupShuffleXor(value, reach);
  return value / cols;
}

void main() {
  uint row = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  uint lane = gl_LocalInvocationIndex, start = row * cols;
  if (row >= rows) return;
  float sum = 0, squares = 0;
  for (uint c = lane; c < cols; c += 32) sum += x[start + c];
  float centre = mean(sum);
  for (uint c = lane; c < cols; c += 32) squares += (x[start + c] - centre) * (x[start + c] - centre);
  float factor = inversesqrt(mean(squares) + eps);
  for (uint c = lane; c < cols; c += 32)
    y[start + c] = (x[start + c] - centre) * factor * gain[c] + bias[c];
}
