// gelu, softmax and layer_norm, at the sizes that GPT-2 124M gives them on 128 and 1,024 tokens.
#include <fmt/core.h>

#include "reference/ordered/elementwise.h"
#include "reference/spec/rows.h"
#include "tools/bench/jobs.h"
#include "tools/bench/track.h"

namespace ulpine::bench {
namespace {

constexpr double tolerance = 1e-5;
constexpr float eps = 1e-5f;

Tensor activations(std::size_t rows, std::size_t cols) { return uniformValues({rows, cols}, 1, 4); }

/// `peer` is an expression of `inputs`, whose "x" is as large as the output.
void raceRows(Track& track, double target, const reference::Array& expected, const Job& ours,
              const NamedTensors& inputs, const std::string& peer) {
  const Shape& shape = inputs.at("x").shape();
  track.race({fmt::format("rows={} cols={}", shape[0], shape[1]),
              {double(expected.size()) / 1e6, "million elements/s"},
              {},
              target},
             {Tensor(Type::f64, shape, expected), tolerance}, ours,
             {pythonPeer("pytorch", inputs, "lambda: " + peer)});
}

/// A fast op gets many contexts at once: one would fit the caches, where ten do not.
void scaleRows(Track& track, std::size_t usualRows, std::size_t cols,
               Job (*job)(Device&, const Tensor&)) {
  track.scale("rows", usualRows, [&](std::size_t rows) {
    return SizedJob{double(rows), job(track.cpu(), activations(rows, cols)).run};
  });
}

Job geluJob(Device& device, const Tensor& x) {
  return deviceJob(device, {"gelu", Type::f32, {x.size()}}, {{x}}, x.shape());
}

void raceGelu(Track& track) {
  for (const std::size_t rows : {128, 1024}) {
    const Tensor x = activations(rows, 3072);
    reference::Array expected = x.values();
    reference::ordered::gelu(std::span(expected));
    raceRows(track, 2, expected, geluJob(track.cpu(), x), {{"x", x}, {"y", x}},
             "F.gelu(x, approximate='tanh', out=y)");
  }
  scaleRows(track, 1024, 3072, geluJob);
}

Job softmaxJob(Device& device, const Tensor& x) {
  return deviceJob(device, {"softmax", Type::f32, {x.shape()[0], x.shape()[1]}}, {{x}}, x.shape());
}

/// Every head's scores on 128 tokens, one head's on 1,024, and logits.
void raceSoftmax(Track& track) {
  using Size = std::pair<std::size_t, std::size_t>;
  for (const auto& [rows, cols] : {Size{12 * 128, 128}, Size{1024, 1024}, Size{16, 50257}}) {
    const Tensor x = activations(rows, cols);
    reference::Array expected = x.values();
    for (std::size_t r = 0; r < rows; ++r) {
      reference::ordered::softmax(std::span(expected).subspan(r * cols, cols));
    }
    raceRows(track, 1.2, expected, softmaxJob(track.cpu(), x), {{"x", x}, {"y", x}},
             "torch.softmax(x, 1, out=y)");
  }
  scaleRows(track, 8192, 1024, softmaxJob);
}

Tensor gains() { return uniformValues({768}, 2, 0.5f, 1); }
Tensor biases() { return uniformValues({768}, 3, 0.5f); }

Job layerNormJob(Device& device, const Tensor& x) {
  return deviceJob(device, {"layer_norm", Type::f32, {x.shape()[0], x.shape()[1]}, {eps}},
                   {{x}, {gains(), true}, {biases(), true}}, x.shape());
}

void raceLayerNorm(Track& track) {
  for (const std::size_t rows : {128, 1024}) {
    const Tensor x = activations(rows, 768);
    const reference::Array expected = reference::layerNormRows(
        x.values(), gains().values(), biases().values(), 0, rows, 768, eps);
    raceRows(track, 1, expected, layerNormJob(track.cpu(), x),
             {{"x", x}, {"gain", gains()}, {"bias", biases()}},
             "torch.layer_norm(x, (768,), gain, bias)");
  }
  scaleRows(track, 12288, 768, layerNormJob);
}

const Race geluRace("cpu-gelu", raceGelu);
const Race softmaxRace("cpu-softmax", raceSoftmax);
const Race layerNormRace("cpu-layer_norm", raceLayerNorm);

}  // namespace
}  // namespace ulpine::bench
