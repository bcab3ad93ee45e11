#include "tools/bench/open_blas.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <cstdlib>

#include "conformance/errors.h"

namespace ulpine::bench {
namespace {

/// OpenBLAS picks kernels by model number, and on a CPU newer than itself takes ones from 2004.
/// Beating those would mean nothing, so the instruction set picks them instead.
void chooseKernels() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl")) {
    setenv("OPENBLAS_CORETYPE", "SkylakeX", 1);
  } else if (__builtin_cpu_supports("avx2")) {
    setenv("OPENBLAS_CORETYPE", __builtin_cpu_is("amd") ? "Zen" : "Haswell", 1);
  }
#endif
}

[[noreturn]] void failToLoad() {
  throw Unavailable(fmt::format(
      "bench needs OpenBLAS: {}\nOn Debian or Ubuntu: sudo apt-get install libopenblas0-pthread",
      dlerror()));
}

template <class Function>
Function* find(void* library, const char* name) {
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) failToLoad();
  return reinterpret_cast<Function*>(symbol);
}

template <class T>
void call(auto gemm, Shape shape, const T* a, const T* b, T* y) {
  constexpr int rowMajor = 101, asItIs = 111;
  const int m = int(shape.m), k = int(shape.k), n = int(shape.n);
  gemm(rowMajor, asItIs, asItIs, m, n, k, 1, a, k, b, n, 0, y, n);
}

}  // namespace

OpenBlas::OpenBlas(const std::string& library, std::size_t threads) {
  chooseKernels();
  // Its threads spin for 2^22 cycles: from one of its calls to the next, but not into our turn.
  setenv("OPENBLAS_THREAD_TIMEOUT", "22", 1);
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) failToLoad();
  sgemm = find<Gemm<float>>(handle, "cblas_sgemm");
  dgemm = find<Gemm<double>>(handle, "cblas_dgemm");
  const std::string build = find<const char*()>(handle, "openblas_get_config")();
  version = build.substr(0, build.find(' ', build.find(' ') + 1));  // "OpenBLAS 0.3.21"
  core = find<const char*()>(handle, "openblas_get_corename")();
  find<void(int)>(handle, "openblas_set_num_threads")(int(threads));
  if (const int got = find<int()>(handle, "openblas_get_num_threads")(); got != int(threads)) {
    throw Unavailable(fmt::format(
        "this OpenBLAS runs {0} of the {1} threads asked for; compare with --threads {0}", got,
        threads));
  }
}

void OpenBlas::multiply(Shape shape, const float* a, const float* b, float* y) const {
  call(sgemm, shape, a, b, y);
}

void OpenBlas::multiply(Shape shape, const double* a, const double* b, double* y) const {
  call(dgemm, shape, a, b, y);
}

}  // namespace ulpine::bench
