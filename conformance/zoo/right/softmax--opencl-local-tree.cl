float reduce(float value, bool maximum, local float* partial) {
  const size_t lane = get_local_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  partial[lane] = value;
  for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < step) {
      const float a = partial[lane], b = partial[lane + step];
      partial[lane] = maximum ? fmax(a, b) : a + b;
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  return partial[0];
}

kernel void softmax(global const float* x, global float* y, uint cols, local float* partial) {
  const size_t first = get_group_id(0) * cols, lane = get_local_id(0), lanes = get_local_size(0);
  float top = -INFINITY, sum = 0;
  for (size_t c = lane; c < cols; c += lanes) top = fmax(top, x[first + c]);
  top = reduce(top, true, partial);
  for (size_t c = lane; c < cols; c += lanes) sum += exp(x[first + c] - top);
  sum = reduce(sum, false, partial);
  for (size_t c = lane; c < cols; c += lanes) y[first + c] = exp(x[first + c] - top) / sum;
}
