// OpenCL allows its own tanh 5 ULP, and the ieee profile 4. This one is within 3.5.
float hyperbolicTangent(float x) {
  // Lambert's continued fraction, cut off 3e-10 short. The term added to 1 is below 0.11 and off by
  // 8u of itself; the sum adds u and the quotient half an ULP, for 2.4 ULP.
  const float s = x * x;
  if (fabs(x) < 0.5625f) return divide(x, 1 + s / (3 + s / (5 + s / (7 + s / 9))));
  // The result is above 1/2, so its ULP is u. exp's 6u moves it by at most 2.23u, the sum by 0.49u,
  // the quotient by 0.26u and the difference by 0.5u.
  return copysign(1 - divide(2, exp(2 * fabs(x)) + 1), x);
}

// A work-item makes one element.
kernel void tanh_f32(global const float* x, global float* y, ulong n) {
  const ulong i = get_global_id(0);
  if (i < n) y[i] = hyperbolicTangent(x[i]);
}
