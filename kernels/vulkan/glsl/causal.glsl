// What the three steps of attention share: a slab of queries, of which the first sees `seen` keys
// and each later one a key more. Scores and probabilities are [queries, heads, keys].
#include "tensors.glsl"

PARAMETERS(uint seen; uint keys; uint heads; uint dim; float scale;)

// A row is one head of one query.
uint visibleKeys(uint row) { return seen + row / heads; }
// Where the row's head starts within one position of k or v.
uint kvStart(uint row) { return row % heads * dim; }
