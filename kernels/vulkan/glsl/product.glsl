// What the shaders of a matrix product share: one slab of y[m,n] = a[m,k]·b + bias.
#include "tensors.glsl"

// b's element for depth p and column j is at p·bDepthStride + j·bColumnStride. When k is cut into
// slabs, the sum so far is carried in f32 through `partial`, which is laid out like y. When
// workgroups share k out in spans of `spanDepth`, `partial` has a y for each span.
PARAMETERS(uint m; uint k; uint n; uint aStride; uint bDepthStride; uint bColumnStride;
           uint yStride; bool carriesIn; bool carriesOut; bool hasBias; uint spanDepth;)
INPUT(0, a)
INPUT(1, b)
INPUT(2, bias)
OUTPUT(3, y)
TENSOR(4, restrict, float, partial)

void emit(uint row, uint column, float sum) {
  const uint i = row * yStride + column;
  if (carriesIn) sum += AT(partial, i);
  if (carriesOut) {
    AT(partial, i) = sum;
  } else {
    if (hasBias) sum += LOAD(bias, column);
    STORE(y, i, sum);
  }
}
