#version 450
#include "tensors.glsl"
#include "functions.glsl"

NO_PARAMETERS
INPUT(0, x)
OUTPUT(1, y)

// Past this, Φ(-a) is 0 in f32.
const float LIMIT = 15;

// Φ(-a)·e^(a²/2)·(a + 3/4) stays between 0.37 and 0.48. This is its least-squares polynomial in
// t = (a - 4) / (a + 4), on Chebyshev nodes for a in [0, LIMIT], within 2^-24.
float flattenedTail(float a) {
  precise vec2 fraction = a + vec2(-4, 4);
  const float t = divide(fraction.x, fraction.y);
  precise float high =
      -0.00517949648 + t * (-0.000576774706 + t * (0.000767545018 + t * 0.000107657434));
  precise float middle = 0.0465241745 + t * (-0.0399003625 + t * (0.020090878 + t * high));
  precise float value = 0.448450565 + t * (-0.0541039556 + t * (-0.017096255 + t * middle));
  return value;
}

// x·Φ(x) is -a·Φ(-a) for x = -a, and x·(1 - Φ(-a)) for x = a. -a²/2 is an exact pair.
float geluErf(float x) {
  const float a = abs(within(x, LIMIT));
  const Exponential e = expOfPair(twoProduct(-0.5 * a, a));
  precise float shifted = a + 0.75;
  const float ratio = divide(flattenedTail(a), shifted);
  precise float tail = ratio + ratio * e.excess;  // Φ(-a) / 2^k
  precise float result = x < 0 ? scaleByTwo(-a * tail, e.k) : x * (1 - scaleByTwo(tail, e.k));
  return result;
}

void main() {
  const uint i = invocationIndex();
  if (i < items) STORE(y, i, geluErf(LOAD(x, i)));
}
