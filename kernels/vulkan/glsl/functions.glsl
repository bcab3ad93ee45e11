// Elementary functions. Vulkan lets its own lose most of their bits, and lavapipe's do.
#include "arithmetic.glsl"

// ln 2 in two parts. The first has 9 bits, so its product with an exponent is exact.
const float LN2_HIGH = 0.693359375;
const float LN2_LOW = -2.12194440e-4;

// Past this, e^x times any factor that is applied to it here is 0 or infinite in f32.
const float EXP_LIMIT = 150;

float powerOfTwo(int k) { return intBitsToFloat((k + 127) << 23); }

// x·2^k for |k| <= 252, in two steps so that neither factor overflows.
float scaleByTwo(float x, int k) {
  precise float scaled = (x * powerOfTwo(k >> 1)) * powerOfTwo(k - (k >> 1));
  return scaled;
}

// e^x = (1 + excess)·2^k. Kept apart, a tail can be scaled last and so underflow only once.
struct Exponential {
  float excess;
  int k;
};

// r = x - k·ln 2 is at most 0.35, where Taylor's series to r^7 is within 2^-27 of e^r.
Exponential expOfPair(vec2 x) {
  const float high = within(x.x, EXP_LIMIT);
  precise float k = roundEven(high * 1.44269504);
  precise float r = (high - k * LN2_HIGH) + (x.y - k * LN2_LOW);
  precise float tail = 1.0 / 120 + r * (1.0 / 720 + r * (1.0 / 5040));
  precise float excess = r + (r * r) * (0.5 + r * (1.0 / 6 + r * (1.0 / 24 + r * tail)));
  return Exponential(excess, int(k));
}

float significand(Exponential e) {
  precise float sum = 1 + e.excess;
  return sum;
}

float exponential(float x) {
  const Exponential e = expOfPair(vec2(x, 0));
  return scaleByTwo(significand(e), e.k);
}

// Of a logit in a softmax, before it is divided by their sum.
float weight(float logit, float maximum) {
  precise float shifted = logit - maximum;
  return exponential(shifted);
}

// factor / (1 + e^-z). With e = e^-|z|, that is factor / (1 + e) or factor·e / (1 + e).
float timesSigmoid(float factor, vec2 z) {
  const bool negative = z.x < 0;
  const Exponential e = expOfPair(negative ? z : -z);
  precise float denominator = 1 + scaleByTwo(significand(e), e.k);
  precise float product = factor * divide(negative ? significand(e) : 1, denominator);
  return negative ? scaleByTwo(product, e.k) : product;
}

float sigmoid(float x) { return timesSigmoid(1, vec2(x, 0)); }
float silu(float x) { return timesSigmoid(atLeast(x, -EXP_LIMIT), vec2(x, 0)); }

// tanh|x| = -t / (t + 2) for t = e^(-2|x|) - 1, which is formed without cancellation.
float hyperbolicTangent(float x) {
  const Exponential e = expOfPair(vec2(-2 * abs(within(x, 20)), 0));
  precise float t = e.excess * powerOfTwo(e.k) + (powerOfTwo(e.k) - 1);
  precise float denominator = t + 2;
  const float magnitude = divide(-t, denominator);
  return abs(x) < 1e-4 ? x : x < 0 ? -magnitude : magnitude;
}

// ln of a positive pair. With x = (1 + f)·2^k and s = f / (2 + f), so that |s| < 0.172,
// ln(1 + f) = 2·atanh s = f - s·(f - 2s²/3 - 2s⁴/5 - ...).
float logOfPair(vec2 x) {
  const int rootHalfBits = 0x3f3504f3;
  const int k = (floatBitsToInt(x.x) - rootHalfBits) >> 23;
  precise float f = intBitsToFloat(floatBitsToInt(x.x) - (k << 23)) - 1;
  precise float denominator = 2 + f;
  precise float s = divide(f, denominator);
  precise float q = s * s;
  precise float series = q * (2.0 / 3 + q * (2.0 / 5 + q * (2.0 / 7 + q * (2.0 / 9))));
  precise float small = (k * LN2_LOW + x.y / x.x) - s * (f - series);
  precise float result = k * LN2_HIGH + (f + small);
  return isFinite(x.x) ? result : x.x;
}

float logarithm(float x) { return logOfPair(vec2(x, 0)); }
