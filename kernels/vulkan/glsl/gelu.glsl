// The tanh form of GELU is x·sigmoid(z) for z = x·(LINEAR + CUBIC·x²), which does not cancel.
#include "functions.glsl"

const vec2 GELU_LINEAR = vec2(1.59576917, -4.53406805e-08);  // 2·√(2/π)
const vec2 GELU_CUBIC = vec2(0.0713548139, 2.39883247e-09);  // 0.044715 times that

// Past this, sigmoid(z) is 0 or 1 in f32.
const float GELU_LIMIT = 12;

// z reaches -90 in the negative tail, where one f32 rounding of it would cost 64 ULP.
vec2 geluArgument(float x) {
  const vec2 slope = pairSum(GELU_LINEAR, pairProduct(GELU_CUBIC, twoProduct(x, x)));
  return pairProduct(slope, vec2(x, 0));
}
