// Rotary embeddings: an invocation turns one pair. A row is one position of one sequence.
#include "tensors.glsl"
#include "arithmetic.glsl"

PARAMETERS(uint firstRow; uint t; uint heads; uint dim; uint offset;)
INPUT(0, x)
TENSOR(1, readonly, float, freqs)
OUTPUT(2, y)

const vec2 QUARTERS_PER_RADIAN = vec2(0.636619747, 2.5682553e-08);
const vec2 RADIANS_PER_QUARTER = vec2(1.57079637, -4.37113883e-08);

// (cos, sin) for |r| <= π/4, where these Taylor series are within 2^-28.
vec2 cosSinNearZero(float r) {
  precise float q = r * r;
  precise float cosTail = 1.0 / 720 - q * (1.0 / 40320 - q * (1.0 / 3628800));
  precise float sinTail = 1.0 / 120 - q * (1.0 / 5040 - q * (1.0 / 362880));
  precise vec2 result = vec2(1 - q * (0.5 - q * (1.0 / 24 - q * cosTail)),
                             r - (r * q) * (1.0 / 6 - q * sinTail));
  return result;
}

// The angle is a pair, counted in quarter turns, so taking away the whole ones loses nothing.
vec2 cosSin(float position, float frequency) {
  const vec2 quarters = pairProduct(twoProduct(position, frequency), QUARTERS_PER_RADIAN);
  precise float whole = roundEven(quarters.x + quarters.y);
  precise float rest = quarters.x - whole;
  const vec2 radians = pairProduct(twoSum(rest, quarters.y), RADIANS_PER_QUARTER);
  precise float angle = radians.x + radians.y;
  const vec2 near = cosSinNearZero(angle);
  const vec2 turned = (int(whole) & 1) != 0 ? vec2(-near.y, near.x) : near;
  return (int(whole) & 2) != 0 ? -turned : turned;
}

// Where pair i lies: in a head, it is (2j, 2j + 1) or (j, j + dim/2).
uvec2 neighbours(uint i) { return 2 * i + uvec2(0, 1); }
uvec2 halves(uint i) { return 2 * i - i % (dim / 2) + uvec2(0, dim / 2); }

// Pair i of x, which lies `at`, turned forwards (direction 1) or back (-1).
vec2 rotated(uint i, uvec2 at, float direction) {
  const uint position = (firstRow + i / (heads * dim / 2)) % t + offset;
  const vec2 turn = cosSin(position, AT(freqs, i % (dim / 2))) * vec2(1, direction);
  const vec2 pair = vec2(LOAD(x, at.x), LOAD(x, at.y));
  return vec2(pair.x * turn.x - pair.y * turn.y, pair.x * turn.y + pair.y * turn.x);
}
