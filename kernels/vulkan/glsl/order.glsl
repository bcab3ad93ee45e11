// Floats compared as integers, which no device can flush to zero.
const uint MINUS_INFINITY_BITS = SIGN_BIT | INFINITY_BITS;

uint withoutNan(uint bits) {
  return (bits & ~SIGN_BIT) > INFINITY_BITS ? MINUS_INFINITY_BITS : bits;
}

// Ordered as the floats are. The two zeros are equal, and NaN counts as -∞.
int orderOf(uint bits) {
  const int magnitude = int(withoutNan(bits) & ~SIGN_BIT);
  return withoutNan(bits) >= SIGN_BIT ? -magnitude : magnitude;
}
