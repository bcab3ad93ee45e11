// One expression of expressions.inc for each element. It declares no float controls, so it gets
// the arithmetic that an ordinary shader does.
#version 450
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_basic : require

layout(local_size_x = 128) in;
layout(constant_id = 0) const uint chosen = 0;
layout(binding = 0) readonly buffer Inputs { float inputs[]; };  // a, b and c of each element.
layout(binding = 1) writeonly buffer Results { float results[]; };

// How many iterations two loops run in all. No compiler knows that `zero` is 0, so none can give
// the count without running them.
uint iterations(float first, float second, float zero) {
  uint count = 0;
  for (uint i = 0; i < uint(first); ++i) count += 1 + (count * count & uint(zero));
  for (uint i = 0; i < uint(second); ++i) count += 1 + (count * count & uint(zero));
  return count;
}

#define PLAIN(number, expression) \
  if (chosen == number) results[at] = float(expression);
#define PRECISE(number, expression)   \
  if (chosen == number) {             \
    precise float value = expression; \
    results[at] = value;              \
  }

void main() {
  const uint at = gl_GlobalInvocationID.x;
  const float a = inputs[3 * at], b = inputs[3 * at + 1], c = inputs[3 * at + 2];
#include "expressions.inc"
}
