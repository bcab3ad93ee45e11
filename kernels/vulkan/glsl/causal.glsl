// What the three steps of attention share: a slab of queries, of which the first sees `seen` keys
// and each later one a key more. Scores and probabilities are [queries, heads, keys].
#include "tensors.glsl"

PARAMETERS(uint seen; uint keys; uint heads; uint kvHeads; uint dim; float scale;)

// Between the steps of the op attention, scores stay in f32 whatever the storage type.
const bool F32_SCORES = VARIANT == 1;
#define SCORES(slot, access, name) \
  TENSOR(slot, access, Stored, name) TENSOR(slot, access, float, name##F32)
#define LOAD_SCORE(name, i) (F32_SCORES ? AT(name##F32, i) : LOAD(name, i))
#define STORE_SCORE(name, i, value) \
  if (F32_SCORES) AT(name##F32, i) = (value); else STORE(name, i, value)

// A row is one head of one query.
uint visibleKeys(uint row) { return seen + row / heads; }
// Where the row's head starts within one position of k or v.
uint kvStart(uint row) { return row % heads / (heads / kvHeads) * dim; }
