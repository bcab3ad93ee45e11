#version 450
// One workgroup draws a token. Each lane sums the weights of one stretch of x, and then walks it
// again from the sum of the stretches before it, looking for the first total above the target.
#include "tensors.glsl"
#include "functions.glsl"

PARAMETERS(uint n; uint k; float temperature;)
INPUT(0, x)
INPUT(1, top)  // The k largest of x, descending.
TENSOR(2, restrict, uint, state)
TENSOR(3, writeonly, uint, token)

#include "team.glsl"

// A 64-bit word is (low, high).
uvec2 add64(uvec2 a, uvec2 b) {
  uint carry;
  const uint low = uaddCarry(a.x, b.x, carry);
  return uvec2(low, a.y + b.y + carry);
}

uvec2 multiply64(uvec2 a, uvec2 b) {
  uint high, low;
  umulExtended(a.x, b.x, high, low);
  return uvec2(low, high + a.x * b.y + a.y * b.x);
}

uvec2 xorShift(uvec2 a, uint shift) {
  return a ^ uvec2((a.x >> shift) | (a.y << (32 - shift)), a.y >> shift);
}

// Advances SplitMix64 and gives its fraction, within 2^-25.
float drawFraction() {
  uvec2 word = add64(uvec2(AT(state, 0), AT(state, 1)), uvec2(0x7f4a7c15u, 0x9e3779b9u));
  AT(state, 0) = word.x;
  AT(state, 1) = word.y;
  word = multiply64(xorShift(word, 30), uvec2(0x1ce4e5b9u, 0xbf58476du));
  word = multiply64(xorShift(word, 27), uvec2(0x133111ebu, 0x94d049bbu));
  return float(xorShift(word, 31).y) * (1.0 / 4294967296.0);
}

float weightOf(uint i, float threshold, float maximum) {
  const float score = LOAD(x, i);
  precise float shifted = score - maximum;
  return score >= threshold ? exponential(divide(shifted, temperature)) : 0;
}

shared float fraction;
shared float stretchSums[GROUP_SIZE];

// (the first token past the target, the last token with any weight)
uvec2 outermost(uvec2 a, uvec2 b) { return uvec2(min(a.x, b.x), max(a.y, b.y)); }
TEAM_REDUCTION(uvec2, teamOutermost, outermost)

void main() {
  joinTeam();
  const float maximum = LOAD(top, 0), threshold = LOAD(top, k - 1);
  const uint stretch = (n + GROUP_SIZE - 1) / GROUP_SIZE;
  const uint first = lane * stretch, end = min(first + stretch, n);

  precise float sum = 0;
  for (uint i = first; i < end; ++i) sum += weightOf(i, threshold, maximum);
  stretchSums[lane] = sum;
  if (lane == 0) fraction = drawFraction();
  barrier();

  precise float before = 0, total = 0;
  for (uint other = 0; other < lanes; ++other) {
    if (other == lane) before = total;
    total += stretchSums[other];
  }
  precise float target = fraction * total;

  uvec2 found = uvec2(n, 0);
  sum = 0;
  for (uint i = first; i < end; ++i) {
    const float weight = weightOf(i, threshold, maximum);
    sum += weight;
    precise float running = before + sum;
    if (weight > 0) found = outermost(found, uvec2(target < running ? i : n, i));
  }
  found = teamOutermost(found);
  if (lane == 0) AT(token, 0) = min(found.x, found.y);
}
