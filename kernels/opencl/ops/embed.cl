// wte is [vocab,cols]; wpe and y are [t,cols]. A work-item makes one element.
kernel void embed_f32(global const uint* tokens, global const float* wte, global const float* wpe,
                      global float* y, ulong t, ulong vocab, ulong cols) {
  const ulong i = get_global_id(0), row = i / cols, col = i % cols;
  if (row < t) y[i] = wte[tokens[row] * cols + col] + wpe[i];
}
