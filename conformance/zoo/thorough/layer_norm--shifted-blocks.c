// Takes the variance of each 9 elements in one pass, about the first of them, and merges these.
// Where that element is an outlier, the block's variance cancels.
#include <math.h>
#include <stddef.h>

void layer_norm_f32(const float* x, const float* gain, const float* bias, float* y, size_t rows,
                    size_t cols, float eps) {
  for (size_t r = 0; r < rows; r++, x += cols, y += cols) {
    float mean = 0, spread = 0;
    for (size_t c = 0; c < cols; c++) mean += x[c];
    mean /= cols;
    for (size_t first = 0; first < cols; first += 9) {
      size_t count = cols - first < 9 ? cols - first : 9;
      float sum = 0, squares = 0;
      for (size_t c = first; c < first + count; c++) {
        float shifted = x[c] - x[first];
        sum += shifted;
        squares += shifted * shifted;
      }
      float apart = x[first] - mean + sum / count;
      spread += squares - sum * sum / count + count * apart * apart;
    }
    float inverse = 1 / sqrtf(spread / cols + eps);
    for (size_t c = 0; c < cols; c++) y[c] = (x[c] - mean) * inverse * gain[c] + bias[c];
  }
}
