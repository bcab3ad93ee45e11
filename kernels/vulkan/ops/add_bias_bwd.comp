#version 450
// A team sums one column. From one slab of rows to the next, the sum is carried in f32.
#include "tensors.glsl"

PARAMETERS(uint rows; uint cols; bool carriesIn; bool carriesOut;)
INPUT(0, dy)
OUTPUT(1, dbias)
TENSOR(2, restrict, float, partial)

#include "team.glsl"

void main() {
  joinInterleavedTeam();
  float sum = 0;
  FOR_SHARE(row, rows) sum += LOAD(dy, row * cols + item);
  sum = teamSum(sum);
  if (item >= items || lane > 0) return;
  if (carriesIn) sum += AT(partial, item);
  if (carriesOut) AT(partial, item) = sum; else ACCUMULATE(dbias, item, sum);
}
