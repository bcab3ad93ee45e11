// OpenBLAS, loaded at run time so that no other command needs it or starts its threads.
#pragma once

#include <chrono>
#include <string>

#include "tools/bench/bench.h"

namespace ulpine::bench {

class OpenBlas {
 public:
  /// After so long without work, its threads have stopped spinning and are asleep.
  static constexpr std::chrono::milliseconds settlingTime{5};

  /// Sets environment variables, so call it before starting threads. Throws Unavailable.
  OpenBlas(const std::string& library, std::size_t threads);

  /// y = a·b, dense and row-major.
  void multiply(Shape shape, const float* a, const float* b, float* y) const;
  void multiply(Shape shape, const double* a, const double* b, double* y) const;

  std::string version;
  std::string core;  ///< The CPU whose kernels it runs.

 private:
  template <class T>
  using Gemm = void(int order, int transposeA, int transposeB, int m, int n, int k, T alpha,
                    const T* a, int aStride, const T* b, int bStride, T beta, T* y, int yStride);

  Gemm<float>* sgemm;
  Gemm<double>* dgemm;
};

}  // namespace ulpine::bench
