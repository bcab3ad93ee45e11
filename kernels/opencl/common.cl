// What the kernels share. They assume only OpenCL 1.2's full profile: +, −, × and fma round
// correctly to nearest, x/y is within 2.5 ULP, rsqrt within 2 and exp within 3, and subnormals may
// be flushed. Below, u = 2⁻²⁴.
//
// A kernel takes its op's tensors, sizes and scalars, in that order. Work-items share nothing, so
// any work-group size is right; those past the last item return at once.
#pragma OPENCL FP_CONTRACT OFF

// a/b within half an ULP and about 2⁻²⁰ of another, as the ieee profile needs: the first
// quotient's remainder corrects it. An infinite operand leaves no remainder, and adding 0 would
// lose the sign of −0.
float divide(float a, float b) {
  const float quotient = a / b;
  const float correction = fma(-quotient, b, a) / b;
  return isfinite(correction) && correction != 0 ? quotient + correction : quotient;
}

// Σ a[i]·b[i·stride] over i < n.
float dotProduct(global const float* a, global const float* b, ulong stride, ulong n) {
  float sum = 0;
  for (ulong i = 0; i < n; ++i) sum = fma(a[i], b[i * stride], sum);
  return sum;
}

float largest(global const float* x, ulong n) {
  float top = -INFINITY;
  for (ulong i = 0; i < n; ++i) top = fmax(top, x[i]);
  return top;
}

// Integers in the order of the floats, even where subnormals are flushed. The two zeros are equal.
uint orderOf(float x) {
  const uint sign = 0x80000000u, bits = as_uint(x);
  return bits < sign ? sign + bits : sign - (bits - sign);
}
