// Between an element's stored bits and f32 bits. Integer arithmetic decides every rounding, since
// Vulkan lets its own f16 conversions truncate and flush.
layout(constant_id = 0) const uint TYPE = 0;
const uint F16 = 1;

const uint SIGN_BIT = 0x80000000u;
const uint INFINITY_BITS = 0x7f800000u;

#if STORAGE_BITS == 32

#define Stored uint
uint widen(uint stored) { return stored; }
uint narrow(uint bits) { return bits; }

#else

// Each element is written alone, so neighbours in one word do not race.
#extension GL_EXT_shader_16bit_storage : require
#define Stored uint16_t

const uint F16_REBIAS = (127 - 15) << 23;

// value / 2^shift, to nearest with ties to even, for 1 <= shift <= 31.
uint shiftRounding(uint value, uint shift) {
  return (value + (1u << (shift - 1)) - 1 + ((value >> shift) & 1)) >> shift;
}

uint widenF16(uint stored) {
  const uint magnitude = stored & 0x7fff;
  const uint subnormal = floatBitsToUint(float(magnitude) * (1.0 / 16777216.0));
  const uint normal = (magnitude << 13) + (magnitude < 0x7c00 ? F16_REBIAS : 2 * F16_REBIAS);
  return (magnitude < 0x400 ? subnormal : normal) | ((stored << 16) & SIGN_BIT);
}

// Both take a magnitude that is not NaN. A carry out of the significand raises the exponent.
uint narrowF16(uint magnitude) {
  const uint exponent = magnitude >> 23;
  const uint significand = (magnitude & 0x7fffff) | 0x800000;
  const uint subnormal = shiftRounding(significand, 126 - clamp(exponent, 100, 112));
  const uint normal = min(shiftRounding(magnitude - F16_REBIAS, 13), 0x7c00);
  return exponent <= 112 ? subnormal : normal;
}
uint narrowBf16(uint magnitude) { return shiftRounding(magnitude, 16); }

uint widen(uint stored) { return TYPE == F16 ? widenF16(stored) : stored << 16; }

uint narrow(uint bits) {
  const uint magnitude = bits & ~SIGN_BIT;
  const uint rounded = TYPE == F16 ? narrowF16(magnitude) : narrowBf16(magnitude);
  const uint quietNan = TYPE == F16 ? 0x7e00 : 0x7fc0;
  return (magnitude > INFINITY_BITS ? quietNan : rounded) | ((bits & SIGN_BIT) >> 16);
}

#endif
