// `orderOf` the k-th largest score, or 0 if there are fewer than k. It is the largest integer that
// k scores reach, found a bit at a time, which needs no memory.
uint kthLargestOrder(global const float* x, ulong n, ulong k) {
  uint order = 0;
  for (uint bit = 1u << 31; bit != 0; bit >>= 1) {
    ulong reaching = 0;
    for (ulong i = 0; i < n; ++i) reaching += orderOf(x[i]) >= (order | bit);
    if (reaching >= k) order |= bit;
  }
  return order;
}

// Advances SplitMix64, and gives its word as a fraction in [0, 1], within 2⁻²⁵.
float drawFraction(global ulong* state) {
  ulong word = *state += 0x9e3779b97f4a7c15ul;
  word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9ul;
  word = (word ^ (word >> 27)) * 0x94d049bb133111ebul;
  return convert_float_rte(word ^ (word >> 31)) * 0x1p-64f;
}

float weightOf(float score, uint threshold, float top, float temperature) {
  return orderOf(score) >= threshold ? exp(divide(score - top, temperature)) : 0;
}

// One work-item draws the first token whose running weight passes the target. If rounding lets none
// pass, the last one with any weight wins.
kernel void sample_top_k_f32(global const float* x, global ulong* state, global uint* token,
                             ulong n, ulong k, float temperature) {
  if (get_global_id(0) != 0) return;
  const uint threshold = kthLargestOrder(x, n, k);
  const float top = largest(x, n);
  float total = 0, running = 0;
  for (ulong i = 0; i < n; ++i) total += weightOf(x[i], threshold, top, temperature);

  const float target = drawFraction(state) * total;
  ulong drawn = 0;
  for (ulong i = 0; i < n && running <= target; ++i) {
    const float weight = weightOf(x[i], threshold, top, temperature);
    running += weight;
    if (weight > 0) drawn = i;
  }
  *token = (uint)drawn;
}
