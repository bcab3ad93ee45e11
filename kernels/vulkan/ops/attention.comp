#version 450
// A team computes 4·width elements of one row of y, where a row is one head of one query. It takes
// the keys in blocks of four for each lane, under a running maximum, so no score is ever stored.
// Each lane scores its four keys. Then `width` lanes side by side add a key's values to their sums,
// while the team's other lanes do so for other keys.
#include "tensors.glsl"

// The first query sees `seen` keys, and each later one a key more. k and v hold `keys` of them, from
// `firstKey` on.
PARAMETERS(uint seen; uint firstKey; uint keys; uint heads; uint kvHeads; uint dim; uint width;
           bool carriesOut; float scale;)
#include "functions.glsl"
#include "team.glsl"

INPUT(0, q)
INPUT(1, k)
INPUT(2, v)
OUTPUT(3, y)
// What each team hands on to the next slab of keys: its maximum, its total and its sums.
TENSOR(4, restrict, float, carried)

// Each lane's four weights, and in the end its four sums.
shared vec4 quads[GROUP_SIZE];

uint teamsOfARow() { return (dim + 4 * width - 1) / (4 * width); }

uint visibleKeys(uint team) {
  return min(max(seen + team / teamsOfARow() / heads, firstKey) - firstKey, keys);
}

// Of four keys from `key` on. The last that is visible stands in for any past it.
vec4 scoresOf(uint row, uint headStart, uint key, uint visible) {
  const uvec4 keyStarts = fourFrom(key, visible) * (kvHeads * dim) + headStart;
  vec4 products = vec4(0);
  for (uint d = 0; d < dim; ++d) products += LOAD(q, row * dim + d) * LOAD4(k, d, keyStarts);
  precise vec4 scores = products * scale;
  return scores;
}

vec4 valuesOf(uint key, uvec4 elements) { return LOAD4(v, key * kvHeads * dim, elements); }

void main() {
  joinTeam();
  const uint row = item / teamsOfARow(), column = lane % width, part = lane / width;
  const uint d = 4 * (item % teamsOfARow() * width + column);
  const uint headStart = row % heads / (heads / kvHeads) * dim;
  const uvec4 elements = fourFrom(d, dim) + headStart;
  const uint visible = item < items ? visibleKeys(item) : 0;
  const uint self = gl_LocalInvocationIndex, firstLane = self - lane;
  const uint carry = item * (4 * width + 2), ownCarry = carry + 2 + 4 * column;
  const bool leads = item < items && part == 0;

  float maximum = -INFINITY, total = 0;
  vec4 sums = vec4(0);
  if (firstKey > 0 && item < items) {
    maximum = AT(carried, carry);
    if (lane == 0) total = AT(carried, carry + 1);
    for (uint i = 0; i < 4 && leads; ++i) sums[i] = AT(carried, ownCarry + i);
  }

  // All the teams of a workgroup meet at its barriers, so each goes on as long as the last does.
  const uint lastTeam = min((groupIndex() + 1) * (GROUP_SIZE / lanes), items) - 1;
  for (uint block = 0; block < visibleKeys(lastTeam); block += 4 * lanes) {
    const uint key = block + 4 * lane;
    const vec4 scores = key < visible ? scoresOf(row, headStart, key, visible) : vec4(-INFINITY);
    const float before = maximum;
    maximum = max(maximum, teamMax(max(max(scores.x, scores.y), max(scores.z, scores.w))));
    const float shrinkage = maximum > before ? weight(before, maximum) : 1;
    const vec4 weights = vec4(key < visible ? weight(scores.x, maximum) : 0,
                              key + 1 < visible ? weight(scores.y, maximum) : 0,
                              key + 2 < visible ? weight(scores.z, maximum) : 0,
                              key + 3 < visible ? weight(scores.w, maximum) : 0);
    total = total * shrinkage + ((weights.x + weights.y) + (weights.z + weights.w));
    sums *= shrinkage;
    quads[self] = weights;
    barrier();
    for (uint i = part; i < lanes && block + 4 * i < visible && d < dim; i += lanes / width) {
      const vec4 four = quads[firstLane + i];
      const uint j = block + 4 * i;
      sums += four.x * valuesOf(j, elements);
      if (j + 1 < visible) sums += four.y * valuesOf(j + 1, elements);
      if (j + 2 < visible) sums += four.z * valuesOf(j + 2, elements);
      if (j + 3 < visible) sums += four.w * valuesOf(j + 3, elements);
    }
    barrier();
  }

  total = teamSum(total);
  quads[self] = sums;
  memoryBarrierBuffer();  // Every lane has read the carried maximum before one writes it.
  barrier();
  if (!leads) return;
  for (uint other = width; other < lanes; other += width) sums += quads[self + other];
  if (carriesOut && lane == 0) {
    AT(carried, carry) = maximum;
    AT(carried, carry + 1) = total;
  }
  for (uint i = 0; i < 4; ++i) {
    if (carriesOut) {
      AT(carried, ownCarry + i) = sums[i];
    } else if (d + i < dim) {
      STORE(y, row * dim + d + i, divide(sums[i], total));
    }
  }
}
