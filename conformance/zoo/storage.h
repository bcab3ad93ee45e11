// 16-bit storage for the zoo's C kernels, in portable C. Narrowing rounds to nearest even.
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

static inline float from_bf16(uint16_t stored) {
  uint32_t bits = (uint32_t)stored << 16;
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

static inline uint16_t to_bf16(float value) {
  if (isnan(value)) return 0x7fc0;
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

static inline float from_f16(uint16_t stored) {
  int exponent = stored >> 10 & 31, fraction = stored & 1023;
  float size = exponent == 31  ? (fraction ? NAN : INFINITY)
               : exponent == 0 ? fraction * 0x1p-24f
                               : (fraction + 1024) * 0x1p-25f * (1 << exponent);
  return stored >> 15 ? -size : size;
}

static inline uint16_t to_f16(float value) {
  int sign = signbit(value) ? 0x8000 : 0;
  float size = fabsf(value);
  if (!(size < 65520)) return sign | (isnan(value) ? 0x7e00 : 0x7c00);
  int exponent = size < 0x1p-14f ? -14 : ilogbf(size);
  return sign | (((exponent + 14) << 10) + (int)rintf(ldexpf(size, 10 - exponent)));
}
