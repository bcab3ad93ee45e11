// Kernels of known arithmetic, for probe_test.py, which defines what differs from plain f32.
#include <math.h>
#include <stddef.h>
#include <string.h>

#ifndef A_BITS
#define A_BITS 24
#endif
#ifndef B_BITS
#define B_BITS 24
#endif
#ifndef SUM_BITS
#define SUM_BITS 24
#endif
// Of the sum that is carried from one panel of 256 terms to the next.
#ifndef PANEL_BITS
#define PANEL_BITS SUM_BITS
#endif
// Each rounds a double to a whole number.
#ifndef NARROW
#define NARROW rint
#endif
#ifndef ROUND
#define ROUND rint
#endif
#ifndef FUSED
#define FUSED 0
#endif
#ifndef LANES
#define LANES 1
#endif
#ifndef FLUSH_INPUTS
#define FLUSH_INPUTS 0
#endif
#ifndef FLUSH_RESULTS
#define FLUSH_RESULTS 0
#endif
#ifndef EXP
#define EXP(x) exp(x)
#endif
// Runs first in each matmul.
#ifndef BEFORE
#define BEFORE
#endif

static double toBits(double x, int bits, double (*direction)(double)) {
  if (x == 0 || !isfinite(x)) return x;
  const int shift = bits - 1 - ilogb(x);
  return ldexp(direction(ldexp(x, shift)), -shift);
}

static double flushed(double x, int flush) { return flush && fabs(x) < 0x1p-126 ? 0 : x; }
static double in(double x) { return flushed(x, FLUSH_INPUTS); }
static float out(double x) { return flushed(toBits(x, 24, ROUND), FLUSH_RESULTS); }
static double product(double a, double b) { return FUSED ? a * b : toBits(a * b, 24, ROUND); }

static double dot(const float* a, const float* b, size_t k, size_t stride) {
  double total = 0;
  for (size_t start = 0; start < k; start += 256) {
    double lanes[LANES] = {total};
    for (size_t i = start; i < k && i < start + 256; ++i) {
      if (a[i] == 0) continue;
      const double term =
          product(toBits(in(a[i]), A_BITS, NARROW), toBits(in(b[i * stride]), B_BITS, NARROW));
      lanes[i % LANES] = toBits(lanes[i % LANES] + term, SUM_BITS, ROUND);
    }
    for (size_t i = 1; i < LANES; ++i) lanes[0] = toBits(lanes[0] + lanes[i], SUM_BITS, ROUND);
    total = start + 256 < k ? toBits(lanes[0], PANEL_BITS, ROUND) : lanes[0];
  }
  return total;
}

void matmul_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  BEFORE;
  // The probe reads only the diagonal, and the rest would take most of a test's time.
  memset(y, 0, m * n * sizeof *y);
  for (size_t i = 0; i < m && i < n; ++i) y[i * n + i] = out(dot(a + i * k, b + i, k, n));
}

void add_f32(const float* a, const float* b, float* y, size_t n) {
  for (size_t i = 0; i < n; ++i) y[i] = out(in(a[i]) + in(b[i]));
}

void scale_f32(const float* x, float* y, size_t n, float s) {
  for (size_t i = 0; i < n; ++i) y[i] = out(in(x[i]) * in(s));
}

void axpy_f32(const float* x, const float* s, float* y, size_t n) {
  for (size_t i = 0; i < n; ++i) y[i] = out(y[i] + product(x[i], *s));
}

void exp_f32(const float* x, float* y, size_t n) {
  for (size_t i = 0; i < n; ++i) y[i] = EXP(x[i]);
}
