kernel void rms_norm(global const float* x, global const float* gain, global float* y, ulong rows,
                     ulong cols, float eps) {
  local float partial[8];
  const size_t first = get_group_id(0) * cols, lane = get_local_id(0);
  float squares = 0;
  for (size_t c = lane; c < cols; c += 8) squares += x[first + c] * x[first + c];
  partial[lane] = squares;
  squares = 0;
  for (size_t other = 0; other < 8; ++other) squares += partial[other];
  const float inverse = rsqrt(squares / cols + eps);
  for (size_t c = lane; c < cols; c += 8) y[first + c] = x[first + c] * inverse * gain[c];
}
