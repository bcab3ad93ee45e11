// A softmax as a project would have it: a kernel, and a launcher that takes device pointers.
#include <algorithm>
#include <cmath>

namespace {

constexpr unsigned warpLanes = 32, allLanes = 0xffffffff;

/// One warp a row, striding over the rows.
__global__ void softmaxRows(const float* x, float* y, size_t rows, size_t cols) {
  for (size_t row = blockIdx.x; row < rows; row += gridDim.x) {
    const float* in = x + row * cols;
    float top = -INFINITY, sum = 0;
    for (size_t c = threadIdx.x; c < cols; c += warpLanes) top = fmaxf(top, in[c]);
    for (unsigned step = warpLanes / 2; step > 0; step /= 2)
      top = fmaxf(top, __shfl_xor_sync(allLanes, top, step));
    for (size_t c = threadIdx.x; c < cols; c += warpLanes) sum += expf(in[c] - top);
    for (unsigned step = warpLanes / 2; step > 0; step /= 2)
      sum += __shfl_xor_sync(allLanes, sum, step);
    for (size_t c = threadIdx.x; c < cols; c += warpLanes)
      y[row * cols + c] = expf(in[c] - top) / sum;
  }
}

}  // namespace

void launchSoftmax(const float* x, float* y, size_t rows, size_t cols) {
  softmaxRows<<<unsigned(std::min<size_t>(rows, 65535)), warpLanes>>>(x, y, rows, cols);
}
