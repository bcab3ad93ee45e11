#include "tools/bench/product_race.h"

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "conformance/errors.h"
#include "reference/ordered/product.h"

namespace ulpine::bench {
namespace {

/// Multiples of 1/32 in [−1, 1]. Up to k = 2¹⁴ every partial sum of their products is exact in f32,
/// so a product has one right answer in any order and either precision.
std::vector<float> exactValues(std::size_t count, unsigned seed) {
  std::minstd_rand random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = float(random() % 65) / 32 - 1;
  return values;
}

}  // namespace

ProductRace::ProductRace(Shape shape, Device& device, const OpenBlas& peer)
    : shape(shape), device(device), peer(peer) {
  const auto [m, k, n] = shape;
  f32 = {exactValues(m * k, 1), exactValues(k * n, 2), std::vector<float>(m * n)};
  f64 = {{f32.x.begin(), f32.x.end()}, {f32.w.begin(), f32.w.end()}, std::vector<double>(m * n)};
  x = place(f32.x, false);
  constantWeights = place(f32.w, true);
  plainWeights = place(f32.w, false);
  bias = place(std::vector<float>(n), true);
  y = place(f32.y, false);
  checkOutputs();
}

Region ProductRace::place(const std::vector<float>& values, bool constant) {
  const std::span bytes = std::as_bytes(std::span(values));
  const Region region{device.allocate(bytes.size(), {.constant = constant}), 0, bytes.size()};
  device.upload(region, bytes.data());
  return region;
}

double ProductRace::runLinear(const Region& weights) {
  device.run({"linear", Type::f32, {shape.m, shape.k, shape.n}}, std::array{x, weights, bias, y});
  device.finish();
  return operations();
}

double ProductRace::runOrdered() {
  using Matrix = reference::ordered::Matrix<double>;
  multiply(Matrix::dense(f64.x.data(), shape.m, shape.k),
           Matrix::dense(f64.w.data(), shape.k, shape.n), f64.y.data());
  return operations();
}

template <class T>
double ProductRace::runPeer(Matrices<T>& matrices) {
  peer.multiply(shape, matrices.x.data(), matrices.w.data(), matrices.y.data());
  return operations();
}

void ProductRace::checkOutputs() {
  runOrdered();
  const std::vector<double> expected = f64.y;
  const auto check = [&](const char* name, auto& result, auto run) {
    std::fill(result.begin(), result.end(), NAN);
    run();
    if (std::equal(result.begin(), result.end(), expected.begin())) return;
    throw KernelFault(fmt::format("{} and the reference disagree at m={} k={} n={}", name, shape.m,
                                  shape.k, shape.n));
  };
  check("OpenBLAS's dgemm", f64.y, [&] { runPeer(f64); });
  check("OpenBLAS's sgemm", f32.y, [&] { runPeer(f32); });
  for (const Region& weights : {constantWeights, plainWeights}) {
    check("the cpu backend's linear", f32.y, [&] {
      std::byte* host = std::as_writable_bytes(std::span(f32.y)).data();
      device.upload(y, host);
      runLinear(weights);
      device.download(y, host);
    });
  }
}

void ProductRace::runRound() {
  for (Contender* contender : {&linear, &sgemm, &unpackedLinear, &dgemm, &ordered}) {
    contender->takeTurn(OpenBlas::settlingTime);
  }
}

std::vector<Comparison> ProductRace::comparisons(const Peaks& peaks) const {
  const auto againstSgemm = [&](const char* work, const Contender& ours) {
    return Comparison{work,           "sgemm",        shape, ours.bestSpeed(), sgemm.bestSpeed(),
                      peaks.fusedF32, peaks.fusedF32, 0.8};
  };
  // The specification's order forbids fusing, which on some CPUs halves the peak.
  const double orderedTarget = 0.65 * peaks.unfusedF64 / peaks.fusedF64;
  return {againstSgemm("f32 linear, constant weights", linear),
          againstSgemm("f32 linear, changing weights", unpackedLinear),
          {"f64 ordered product", "dgemm", shape, ordered.bestSpeed(), dgemm.bestSpeed(),
           peaks.unfusedF64, peaks.fusedF64, orderedTarget}};
}

}  // namespace ulpine::bench
