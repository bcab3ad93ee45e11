// The four matrix products of a GPT-2 124M block.
#include <fmt/core.h>

#include "reference/ordered/product.h"
#include "tools/bench/jobs.h"
#include "tools/bench/track.h"

namespace ulpine::bench {
namespace {

constexpr std::pair<std::size_t, std::size_t> weightShapes[] = {
    {768, 768}, {768, 2304}, {768, 3072}, {3072, 768}};

struct Product {
  Product(std::size_t m, std::size_t k, std::size_t n, Type type)
      : m(m), k(k), n(n), x(exactValues({m, k}, 1, type)), w(exactValues({k, n}, 2, type)) {}

  double operations() const { return 2.0 * m * k * n; }

  Heat heat(Limit limit, double share, double ratio) const {
    return {fmt::format("m={} k={} n={}", m, k, n),
            {operations() / 1e9, "GFLOP/s"},
            {{limit, operations(), share}},
            ratio};
  }

  Job oracle() const {
    using Matrix = reference::ordered::Matrix<double>;
    const auto y = std::make_shared<Tensor>(Type::f64, Shape{m, n});
    const auto run = [y, a = x.as(Type::f64), b = w.as(Type::f64), m = m, k = k, n = n] {
      multiply(Matrix::dense(a.view<double>().data(), m, k),
               Matrix::dense(b.view<double>().data(), k, n), y->edit<double>().data());
    };
    return {run, [y] { return *y; }};
  }

  /// It adds a bias of zeros, which the peers are spared.
  Job linear(Device& device, bool constant) const {
    return deviceJob(device, {"linear", Type::f32, {m, k, n}},
                     {{x}, {w, constant}, {Tensor(Type::f32, {n}), true}}, {m, n});
  }

  std::vector<Peer> peers() const {
    const NamedTensors inputs{{"x", x}, {"w", w}, {"y", Tensor(x.type(), {m, n})}};
    std::vector<Peer> all{openBlasProduct(x, w),
                          pythonPeer("numpy", inputs, "lambda: numpy.matmul(x, w, out=y)"),
                          pythonPeer("pytorch", inputs, "lambda: torch.mm(x, w, out=y)")};
    if (x.type() == Type::f32) all.push_back(oneDnnProduct(x, w));
    return all;
  }

  /// What torch.compile does with frozen weights: oneDNN's own layout, made once.
  Peer packedPeer() const {
    return pythonPeer("pytorch", {{"x", x}, {"w", w}},
                      "lambda packed=torch.ops.mkldnn._reorder_linear_weight(w.T.contiguous(), "
                      "len(x)), linear=torch.ops.mkldnn._linear_pointwise.default: "
                      "linear(x, packed, None, 'none', [], '')",
                      "packed");
  }

  std::size_t m, k, n;
  Tensor x, w;
};

/// The specification forbids fusing. That halves the peak except on Zen, whose adders are separate.
bool unfusedIsFree() {
#ifdef __x86_64__
  return __builtin_cpu_is("amd");
#else
  return false;
#endif
}

void raceOracle(Track& track) {
  for (const std::size_t m : {128, 1024}) {
    for (const auto& [k, n] : weightShapes) {
      const Product product(m, k, n, Type::f64);
      Heat heat = product.heat(Limit::unfusedF64, 0.8, unfusedIsFree() ? 0.9 : 0);
      heat.demands.push_back({Limit::fusedF64, product.operations()});
      track.race(heat, {}, product.oracle(), product.peers());
    }
  }
  track.scale("m", 1024, [](std::size_t m) {
    const Product product(m, 3072, 768, Type::f64);
    return SizedJob{product.operations(), product.oracle().run};
  });
}

/// Constant weights are packed once, as a model's are; others in every call, as a BLAS does.
void raceCpuAt(Track& track, std::size_t m, bool constant) {
  for (const auto& [k, n] : weightShapes) {
    const Product product(m, k, n, Type::f32);
    std::vector<Peer> peers = product.peers();
    if (constant) peers.push_back(product.packedPeer());
    track.race(product.heat(Limit::fusedF32, constant ? 0.85 : 0, constant ? 1 : 0),
               {contenderOf(product.oracle()).answer()}, product.linear(track.cpu(), constant),
               peers);
  }
}

void raceCpu(Track& track) {
  for (const std::size_t m : {128, 1024}) raceCpuAt(track, m, true);
  track.scale("m", 1024, [&](std::size_t m) {
    const Product product(m, 3072, 768, Type::f32);
    return SizedJob{product.operations(), product.linear(track.cpu(), true).run};
  });
}

const Race oracleRace("oracle-linear", raceOracle);
const Race cpuRace("cpu-linear", raceCpu);
const Race unpackedRace("cpu-unpacked", [](Track& track) { raceCpuAt(track, 128, false); });

}  // namespace
}  // namespace ulpine::bench
