// q and y are [t,heads,dim]; k and v are [past+t,kvHeads,dim]. A work-item makes one head of one
// position. It forms each score twice, for the maximum and then for its weight, and so stores none.
kernel void attention_f32(global const float* q, global const float* k, global const float* v,
                          global float* y, ulong t, ulong past, ulong heads, ulong kvHeads,
                          ulong dim, float scale) {
  const ulong row = get_global_id(0), i = row / heads, kvHead = row % heads / (heads / kvHeads);
  if (i >= t) return;
  const ulong visible = past + i + 1, stride = kvHeads * dim;
  q += row * dim;
  y += row * dim;
  k += kvHead * dim;
  v += kvHead * dim;

  float top = -INFINITY, total = 0;
  for (ulong j = 0; j < visible; ++j) {
    top = fmax(top, scale * dotProduct(q, k + j * stride, 1, dim));
  }
  for (ulong c = 0; c < dim; ++c) y[c] = 0;
  for (ulong j = 0; j < visible; ++j) {
    const float weight = exp(scale * dotProduct(q, k + j * stride, 1, dim) - top);
    total += weight;
    for (ulong c = 0; c < dim; ++c) y[c] = fma(weight, v[j * stride + c], y[c]);
  }
  for (ulong c = 0; c < dim; ++c) y[c] = divide(y[c], total);
}
