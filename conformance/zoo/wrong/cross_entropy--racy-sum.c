// Two threads += the loss. Like a GPU's lanes, both load it before either stores its first row.
// Cause: race
#include <math.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
  const float* x;
  const int32_t* labels;
  volatile float* loss;
  size_t first, rows, cols;
  pthread_barrier_t* step;
} Lane;

static void* add_rows(void* argument) {
  const Lane* lane = argument;
  for (size_t r = lane->first; r < lane->rows; r += 2) {
    const float* x = lane->x + r * lane->cols;
    float top = -INFINITY, total = 0;
    for (size_t c = 0; c < lane->cols; c++) top = fmaxf(top, x[c]);
    for (size_t c = 0; c < lane->cols; c++) total += expf(x[c] - top);
    float before = *lane->loss;
    if (r < 2 && lane->rows > 1) pthread_barrier_wait(lane->step);
    if (lane->labels[r] >= 0) *lane->loss = before + (logf(total) + (top - x[lane->labels[r]]));
  }
  return NULL;
}

void cross_entropy_f32(const float* x, const int32_t* labels, float* loss, size_t rows,
                       size_t cols) {
  pthread_barrier_t step;
  pthread_barrier_init(&step, NULL, 2);
  Lane even = {x, labels, loss, 0, rows, cols, &step},
       odd = {x, labels, loss, 1, rows, cols, &step};
  pthread_t thread;
  *loss = 0;
  pthread_create(&thread, NULL, add_rows, &odd);
  add_rows(&even);
  pthread_join(thread, NULL);
  pthread_barrier_destroy(&step);
}
