// A host entry point for softmax.cu: it copies in, launches and copies out.
#include <cuda_runtime.h>
#include <stdexcept>

void launchSoftmax(const float* x, float* y, size_t rows, size_t cols);

namespace {

void require(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
}

/// An output is copied too, so that an element that the kernel skips keeps its poison.
float* onDevice(const float* host, size_t bytes) {
  float* device = nullptr;
  require(cudaMalloc(&device, bytes));
  require(cudaMemcpy(device, host, bytes, cudaMemcpyHostToDevice));
  return device;
}

}  // namespace

/// With a reason, the verdict is "not run" and not a fault.
extern "C" const char* ulpine_unavailable() {
  int devices = 0;
  const cudaError_t error = cudaGetDeviceCount(&devices);
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}

extern "C" void softmax(float* y, const float* x, int rows, int cols) {
  const size_t bytes = sizeof(float) * rows * cols;
  float *in = onDevice(x, bytes), *out = onDevice(y, bytes);
  launchSoftmax(in, out, rows, cols);
  require(cudaGetLastError());
  require(cudaMemcpy(y, out, bytes, cudaMemcpyDeviceToHost));
  require(cudaFree(in));
  require(cudaFree(out));
}
