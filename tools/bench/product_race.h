// One matrix product, computed in five ways.
#pragma once

#include <vector>

#include "conformance/devices/device.h"
#include "tools/bench/contender.h"
#include "tools/bench/open_blas.h"

namespace ulpine::bench {

class ProductRace {
 public:
  /// Runs each way once. Throws KernelFault unless they all agree exactly.
  ProductRace(Shape shape, Device& device, const OpenBlas& peer);
  ProductRace(const ProductRace&) = delete;

  void runRound();
  std::vector<Comparison> comparisons(const Peaks& peaks) const;

 private:
  /// The operands and result in one precision.
  template <class T>
  struct Matrices {
    std::vector<T> x, w, y;
  };

  Region place(const std::vector<float>& values, bool constant);
  double runLinear(const Region& weights);
  double runOrdered();
  template <class T>
  double runPeer(Matrices<T>& matrices);
  double operations() const { return 2.0 * shape.m * shape.k * shape.n; }
  void checkOutputs();

  Shape shape;
  Device& device;
  const OpenBlas& peer;
  Matrices<float> f32;
  Matrices<double> f64;
  Region x, constantWeights, plainWeights, bias, y;

  Contender linear{[this] { return runLinear(constantWeights); }};
  Contender unpackedLinear{[this] { return runLinear(plainWeights); }};
  Contender sgemm{[this] { return runPeer(f32); }};
  Contender ordered{[this] { return runOrdered(); }};
  Contender dgemm{[this] { return runPeer(f64); }};
};

}  // namespace ulpine::bench
