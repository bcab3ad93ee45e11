// Vulkan rounds only addition and multiplication correctly, and fma() need not be fused. So all
// that follows is built from those two, with `precise` forbidding the driver to regroup them.
// A pair is a vec2 that stands for x + y, with |y| about an ULP of x or less.

bool isFinite(float x) { return (floatBitsToUint(x) & INFINITY_BITS) != INFINITY_BITS; }

// Unlike clamp(), these keep NaN.
float atLeast(float x, float low) { return x < low ? low : x; }
float within(float x, float limit) { return x > limit ? limit : atLeast(x, -limit); }

// a + b exactly (Knuth).
vec2 twoSum(float a, float b) {
  precise float sum = a + b;
  precise float fromB = sum - a;
  precise float error = (a - (sum - fromB)) + (b - fromB);
  return vec2(sum, error);
}

// Two halves of 12 bits each, whose products with other such halves are exact.
vec2 split(float x) {
  const float high = uintBitsToFloat((floatBitsToUint(x) + 0x800) & 0xfffff000u);
  precise float low = x - high;
  return vec2(high, low);
}

// a·b exactly (Dekker), unless it overflows or is below 2^-100.
vec2 twoProduct(float a, float b) {
  const vec2 p = split(a), q = split(b);
  precise float product = a * b;
  precise float error = ((p.x * q.x - product) + p.x * q.y + p.y * q.x) + p.y * q.y;
  return vec2(product, error);
}

vec2 pairSum(vec2 a, vec2 b) {
  const vec2 sum = twoSum(a.x, b.x);
  precise float low = sum.y + (a.y + b.y);
  return twoSum(sum.x, low);
}

vec2 pairProduct(vec2 a, vec2 b) {
  const vec2 product = twoProduct(a.x, b.x);
  precise float low = product.y + (a.x * b.y + a.y * b.x);
  return vec2(product.x, low);
}

const float SMALLEST_EXACT_PRODUCT = 7.88860905e-31;  // 2^-100

// The driver's quotient is within 2.5 ULP. Its remainder is exact, so adding remainder / b leaves
// one rounding and an error below 2^-20 ULP.
float divide(float a, float b) {
  precise float quotient = a / b;
  const vec2 back = twoProduct(quotient, b);
  precise float refined = quotient + ((a - back.x) - back.y) / b;
  return isFinite(refined) && abs(a) >= SMALLEST_EXACT_PRODUCT ? refined : quotient;
}

// One Newton step from the driver's 2 ULP, with the residual 1 - x·y² taken from pairs.
float inverseRoot(float x) {
  precise float y = inversesqrt(x);
  const vec2 unit = pairProduct(twoProduct(x, y), vec2(y, 0));
  precise float refined = y + y * (0.5 * ((1 - unit.x) - unit.y));
  return isFinite(refined) ? refined : y;
}

float squareRoot(float x) {
  precise float y = sqrt(x);
  const vec2 square = twoProduct(y, y);
  precise float refined = y + ((x - square.x) - square.y) / (2 * y);
  return isFinite(refined) && x >= SMALLEST_EXACT_PRODUCT ? refined : y;
}
