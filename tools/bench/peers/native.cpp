// The peers that are shared libraries for the CPU.
#include <fmt/core.h>
#include <cstdlib>

#include "tools/bench/peers/peers.h"
#include "tools/bench/peers/shared_library.h"

namespace ulpine::bench {
namespace {

/// OpenBLAS picks kernels by model number, and on a CPU newer than itself takes ones from 2004.
/// Beating those would mean nothing, so the instruction set picks them instead.
void chooseOpenBlasKernels() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl")) {
    setenv("OPENBLAS_CORETYPE", "SkylakeX", 1);
  } else if (__builtin_cpu_supports("avx2")) {
    setenv("OPENBLAS_CORETYPE", __builtin_cpu_is("amd") ? "Zen" : "Haswell", 1);
  }
#endif
}

SharedLibrary loadOpenBlas(Libraries& libraries) {
  chooseOpenBlasKernels();
  // Its threads spin for 2^22 cycles: from one of its calls to the next, and little longer.
  setenv("OPENBLAS_THREAD_TIMEOUT", "22", 1);
  const SharedLibrary library(libraries.options.openBlas,
                              "on Debian: sudo apt-get install libopenblas0-pthread");
  library.setThreads("openblas_set_num_threads", "openblas_get_num_threads",
                     int(libraries.threads));
  const std::string build = library.find<const char*()>("openblas_get_config")();
  libraries.versions["openblas"] =
      fmt::format("{}, {} kernels", build.substr(0, build.find(' ', build.find(' ') + 1)),
                  library.find<const char*()>("openblas_get_corename")());
  return library;
}

SharedLibrary loadOneDnn(Libraries& libraries) {
  const SharedLibrary library(libraries.options.oneDnn, "on Debian: sudo apt-get install libdnnl2");
  library.setThreads("omp_set_num_threads", "omp_get_max_threads", int(libraries.threads));
  const int* version = library.find<const int*()>("dnnl_version")();  // Its first three fields.
  libraries.versions["onednn"] = fmt::format("oneDNN {}.{}.{}", version[0], version[1], version[2]);
  return library;
}

/// `multiply(m, k, n, a, b, y)` takes dense row-major matrices.
template <class T>
Contender productOf(const Tensor& a, const Tensor& b, auto multiply) {
  const std::size_t m = a.shape()[0], k = a.shape()[1], n = b.shape()[1];
  const auto y = std::make_shared<Tensor>(a.type(), Shape{m, n});
  const auto run = [=] {
    multiply(int(m), int(k), int(n), a.view<T>().data(), b.view<T>().data(), y->edit<T>().data());
  };
  return contenderOf({run, [y] { return *y; }});
}

template <class T>
Contender blasProduct(const SharedLibrary& library, const char* name, const Tensor& a,
                      const Tensor& b) {
  const auto gemm = library.find<void(int order, int transposeA, int transposeB, int m, int n,
                                      int k, T alpha, const T* a, int aStride, const T* b,
                                      int bStride, T beta, T* y, int yStride)>(name);
  return productOf<T>(a, b, [gemm](int m, int k, int n, const T* a, const T* b, T* y) {
    constexpr int rowMajor = 101, asItIs = 111;
    gemm(rowMajor, asItIs, asItIs, m, n, k, 1, a, k, b, n, 0, y, n);
  });
}

}  // namespace

Peer openBlasProduct(const Tensor& a, const Tensor& b) {
  return {"openblas", "openblas", [=](Libraries& libraries) {
            const SharedLibrary library = loadOpenBlas(libraries);
            return a.type() == Type::f32 ? blasProduct<float>(library, "cblas_sgemm", a, b)
                                         : blasProduct<double>(library, "cblas_dgemm", a, b);
          }};
}

Peer oneDnnProduct(const Tensor& a, const Tensor& b) {
  using Dim = std::int64_t;
  using Gemm =
      int(char transposeA, char transposeB, Dim m, Dim n, Dim k, float alpha, const float* a,
          Dim aStride, const float* b, Dim bStride, float beta, float* y, Dim yStride);
  return {"onednn", "onednn", [=](Libraries& libraries) {
            Gemm* gemm = loadOneDnn(libraries).find<Gemm>("dnnl_sgemm");
            return productOf<float>(
                a, b, [gemm](Dim m, Dim k, Dim n, const float* a, const float* b, float* y) {
                  gemm('N', 'N', m, n, k, 1, a, k, b, n, 0, y, n);
                });
          }};
}

}  // namespace ulpine::bench
