#version 450
// The transducer loss (Graves 2012) in three variants: each cell's softmax, the forward and
// backward sums over the lattice, and the gradient. Log-probabilities are pairs, since they grow
// with the length of a path while the gradient needs their differences.
#include "tensors.glsl"

PARAMETERS(uint t; uint u; uint vocab; uint firstDiagonal; uint diagonals;)

struct Cell {
  vec2 blank, label;  // ln P of the two steps out of the cell.
  vec2 alpha, beta;   // ln P of reaching it, and of finishing from it.
  float maximum, total;
};

INPUT(0, x)
TENSOR(1, readonly, uint, labels)
TENSOR(2, readonly, uint, tLen)
TENSOR(3, readonly, uint, uLen)
OUTPUT(4, loss)
OUTPUT(5, dx)
TENSOR(6, coherent, Cell, cells)

#include "team.glsl"
#define LOGIT(i) LOAD(x, i)
#include "softmax.glsl"

// A place is (frame, labels emitted). A label leads to the next cell, a blank u + 1 cells on.
uint cellsPerSequence() { return t * (u + 1); }
uint cellAt(uint sequence, uvec2 place) { return (sequence * t + place.x) * (u + 1) + place.y; }
uvec2 placeOf(uint cell) { return uvec2(cell / (u + 1) % t, cell % (u + 1)); }
uvec2 lastPlace(uint sequence) {
  return min(uvec2(AT(tLen, sequence) - 1, AT(uLen, sequence)), uvec2(t - 1, u));
}
uint labelAt(uint sequence, uint emitted) {
  return min(AT(labels, sequence * u + emitted), vocab - 1);
}

vec2 logProbabilityPair(float logit, float maximum, float logTotal) {
  return pairSum(twoSum(logit, -maximum), vec2(-logTotal, 0));
}

void normaliseCell() {
  const uint cell = min(item, items - 1), sequence = cell / cellsPerSequence();
  const uvec2 place = placeOf(cell), last = lastPlace(sequence);
  const bool used = item < items && all(lessThanEqual(place, last));
  const Normaliser row = teamNormaliser(cell * vocab, used ? vocab : 0);
  if (!used || lane > 0) return;
  const float logTotal = logarithm(row.total);
  AT(cells, cell).maximum = row.maximum;
  AT(cells, cell).total = row.total;
  AT(cells, cell).blank = logProbabilityPair(LOGIT(cell * vocab), row.maximum, logTotal);
  if (place.y < last.y) {
    const float logit = LOGIT(cell * vocab + labelAt(sequence, place.y));
    AT(cells, cell).label = logProbabilityPair(logit, row.maximum, logTotal);
  }
}

// ln(e^a + e^b)
vec2 logAdd(vec2 a, vec2 b) {
  const float gap = pairSum(a, -b).x;
  return pairSum(gap < 0 ? b : a, vec2(logOfPair(twoSum(1, exponential(-abs(gap)))), 0));
}

// ln P of finishing from a cell by each step. The last cell's blank ends the path.
vec2 afterBlank(uint cell, bool isLast) {
  const vec2 blank = AT(cells, cell).blank;
  return isLast ? blank : pairSum(blank, AT(cells, cell + u + 1).beta);
}
vec2 afterLabel(uint cell) { return pairSum(AT(cells, cell).label, AT(cells, cell + 1).beta); }

// `steps` counts blanks and labels from where the sweep starts: the first cell, or the last.
void relax(uint cell, uvec2 steps, bool forwards) {
  vec2 byBlank = vec2(0), byLabel = vec2(0);
  if (forwards) {
    const uint earlier = cell - (u + 1);
    if (steps.x > 0) byBlank = pairSum(AT(cells, earlier).alpha, AT(cells, earlier).blank);
    if (steps.y > 0) byLabel = pairSum(AT(cells, cell - 1).alpha, AT(cells, cell - 1).label);
  } else {
    if (steps.x > 0 || steps.y == 0) byBlank = afterBlank(cell, steps.x == 0);
    if (steps.y > 0) byLabel = afterLabel(cell);
  }
  const vec2 sum = steps.y == 0 ? byBlank : steps.x == 0 ? byLabel : logAdd(byBlank, byLabel);
  if (forwards) AT(cells, cell).alpha = sum; else AT(cells, cell).beta = sum;
}

// A team for each sequence and direction. The cells of a diagonal depend only on the one before.
void sweepLattice() {
  const uint sequence = min(item, items - 1) / 2;
  const bool forwards = item % 2 == 0;
  const uvec2 last = lastPlace(sequence);
  for (uint diagonal = firstDiagonal; diagonal < firstDiagonal + diagonals; ++diagonal) {
    const uint fewest = diagonal - min(diagonal, last.x), most = min(diagonal, last.y);
    FOR_SHARE(i, fewest <= most ? most - fewest + 1 : 0) {
      const uvec2 steps = uvec2(diagonal - fewest - i, fewest + i);
      relax(cellAt(sequence, forwards ? steps : last - steps), steps, forwards);
    }
    memoryBarrierBuffer();
    barrier();
  }
}

// With b and l the shares of all paths that leave the cell by a blank and by its label, the
// gradient is (b + l)·softmax, less b at the blank and l at the label.
void differentiateCell() {
  if (item >= items) return;
  const uint cell = item, sequence = cell / cellsPerSequence();
  const uvec2 place = placeOf(cell), last = lastPlace(sequence);
  const bool used = all(lessThanEqual(place, last));
  const vec2 logLikelihood = AT(cells, sequence * cellsPerSequence()).beta;
  if (place == uvec2(0) && lane == 0) STORE(loss, sequence, -logLikelihood.x);

  float byBlank = 0, byLabel = 0;
  uint label = 0;
  const vec2 arriving = pairSum(AT(cells, cell).alpha, -logLikelihood);
  if (used && (place.x < last.x || place == last)) {
    byBlank = exponential(pairSum(arriving, afterBlank(cell, place == last)).x);
  }
  if (used && place.y < last.y) {
    byLabel = exponential(pairSum(arriving, afterLabel(cell)).x);
    label = labelAt(sequence, place.y);
  }
  const Normaliser row = Normaliser(AT(cells, cell).maximum, AT(cells, cell).total);
  FOR_SHARE(j, vocab) {
    float gradient = 0;
    if (used) gradient = (byBlank + byLabel) * probability(LOGIT(cell * vocab + j), row);
    STORE(dx, cell * vocab + j, gradient - (j == 0 ? byBlank : j == label ? byLabel : 0));
  }
}

void main() {
  joinTeam();
  if (VARIANT == 0) normaliseCell();
  if (VARIANT == 1) sweepLattice();
  if (VARIANT == 2) differentiateCell();
}
