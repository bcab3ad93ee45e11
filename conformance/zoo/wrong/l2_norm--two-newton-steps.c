// Takes the inverse root from a bit trick and two Newton steps, which leave 5e-6 of error.
// Cause: poor-approximation
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

void l2_norm_f32(const float* x, float* y, size_t rows, size_t cols, float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float squares = 0, inv;
    for (size_t c = 0; c < cols; c++) squares += x[c] * x[c];
    squares = fmaxf(squares, eps * eps);
    uint32_t bits;
    memcpy(&bits, &squares, sizeof bits);
    bits = 0x5f3759df - (bits >> 1);
    memcpy(&inv, &bits, sizeof inv);
    for (int step = 0; step < 2; step++) inv *= 1.5f - 0.5f * squares * inv * inv;
    for (size_t c = 0; c < cols; c++) y[c] = x[c] * inv;
  }
}
