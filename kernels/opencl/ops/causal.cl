// The two products of unfused attention. q, k, v and y are [t,heads,dim]; s and p are [t,heads,t].
// A row is head h of position i, and a work-item makes one element of it.

kernel void masked_scores_f32(global const float* q, global const float* k, global float* s,
                              ulong t, ulong heads, ulong dim, float scale) {
  const ulong item = get_global_id(0), row = item / t, j = item % t;
  const ulong i = row / heads, h = row % heads;
  if (i < t && j <= i) {
    s[item] = scale * dotProduct(q + row * dim, k + (j * heads + h) * dim, 1, dim);
  }
}

kernel void causal_matmul_f32(global const float* p, global const float* v, global float* y,
                              ulong t, ulong heads, ulong dim) {
  const ulong item = get_global_id(0), row = item / dim, c = item % dim;
  const ulong i = row / heads, h = row % heads;
  if (i < t) y[item] = dotProduct(p + row * t, v + h * dim + c, heads * dim, i + 1);
}
