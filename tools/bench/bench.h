// Our matrix products beside OpenBLAS's and beside the CPU's peaks, all in one run.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace ulpine::bench {

struct Options {
  unsigned threads = 0;  ///< For both sides. 0 is one on each core.
  unsigned rounds = 10;
  std::string openBlas = "libopenblas.so.0";
};

struct Shape {
  std::size_t m, k, n;
};

/// Every speed is in GFLOP/s, and a multiply-add counts as two operations.
struct Peaks {
  double fusedF32, fusedF64, unfusedF64;
};

struct Comparison {
  std::string work, peer;
  Shape shape;
  double speed, peerSpeed;
  double peak, peerPeak;  ///< The most that each side's arithmetic allows.
  double target;          ///< The ratio that we aim to reach or pass.

  double ratio() const { return speed / peerSpeed; }
};

struct Report {
  std::string device, peerVersion, peerCore;
  std::size_t threads;
  unsigned rounds;
  Peaks peaks;
  std::vector<Comparison> comparisons;
};

/// Throws Unavailable without OpenBLAS, and KernelFault if any side gives a wrong result.
Report measure(const Options& options);

std::string toText(const Report& report);
std::string toJson(const Report& report);

}  // namespace ulpine::bench
