// x/2·(1 + tanh z) = x/(1 + exp(−2z)), where z = √(2/π)·(x + 0.044715x³). Nothing cancels in the
// second form. A work-item makes one element.
kernel void gelu_f32(global const float* x, global float* y, ulong n) {
  const ulong i = get_global_id(0);
  if (i >= n) return;
  const float z = 0.7978845608f * x[i] * fma(0.044715f * x[i], x[i], 1.0f);
  y[i] = divide(x[i], 1 + exp(-2 * z));
}
