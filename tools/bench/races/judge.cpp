// The judge itself: what `check` costs, with its workers.
#include <fmt/core.h>
#include <cstdlib>

#include "conformance/data/errors.h"
#include "conformance/data/files/files.h"
#include "conformance/data/heap.h"
#include "conformance/judge/check/targets.h"
#include "conformance/judge/check/trial.h"
#include "conformance/model/check.h"
#include "conformance/ops/catalogue.h"
#include "reference/threads/threads.h"
#include "tools/bench/gpt2.h"

namespace ulpine::bench {
namespace {

namespace fs = std::filesystem;
using Opened = std::vector<std::unique_ptr<DeviceUnderTest>>;

constexpr const char* plainMatmul = R"(#include <stddef.h>
void matmul_f32(const float* a, const float* b, float* y, size_t m, size_t k, size_t n) {
  for (size_t i = 0; i < m * n; i++) {
    float sum = 0;
    for (size_t p = 0; p < k; p++) sum += a[i / n * k + p] * b[p * n + i % n];
    y[i] = sum;
  }
})";

constexpr const char* plainAttention = R"(#include <math.h>
#include <stddef.h>
void attention_f32(const float* q, const float* k, const float* v, float* y, size_t t, size_t past,
                   size_t heads, size_t kv_heads, size_t dim, float scale) {
  for (size_t row = 0; row < t * heads; row++, q += dim, y += dim) {
    size_t keys = past + row / heads + 1, head = row % heads / (heads / kv_heads);
    float weights[keys], top = -INFINITY, total = 0;
    for (size_t j = 0; j < keys; j++) {
      float dot = 0;
      for (size_t c = 0; c < dim; c++) dot += q[c] * k[(j * kv_heads + head) * dim + c];
      top = fmaxf(top, weights[j] = scale * dot);
    }
    for (size_t j = 0; j < keys; j++) total += weights[j] = expf(weights[j] - top);
    for (size_t c = 0; c < dim; c++) {
      float sum = 0;
      for (size_t j = 0; j < keys; j++) sum += weights[j] * v[(j * kv_heads + head) * dim + c];
      y[c] = sum / total;
    }
  }
})";

Opened open(const std::vector<std::string>& targets) {
  std::vector<Omission> omissions;
  Opened duts = openTargets(targets, {.threads = unsigned(reference::threadCount())}, omissions);
  if (!omissions.empty()) throw Unavailable(omissions.front().why);
  return duts;
}

/// The file lasts only until it is compiled.
Opened openSource(const char* source) {
  std::string folder = fs::temp_directory_path() / "ulpine-XXXXXX";
  if (!mkdtemp(folder.data())) throw Unavailable("cannot make " + folder);
  const std::shared_ptr<void> remover(nullptr, [&](void*) { fs::remove_all(folder); });
  writeFile(folder + "/kernel.c", source);
  return open({folder + "/kernel.c"});
}

/// The device that `cpu` lists first.
Opened openBestCpu() { return open({"cpu:" + listInWorker("cpu", {}).front().selector}); }

void check(const Opened& duts) {
  ulpine::Report report;
  checkGenerated(duts, {}, {}, report);
  checkSeededModel(duts, {}, {}, report);
  if (report.verdict() != Verdict::pass) throw KernelFault("a timed check did not pass");
}

void checkGpt2(const Opened& duts, std::size_t tokens) {
  constexpr std::size_t decodeSteps = 4;  // That `check` adds to a prompt.
  ulpine::Report report;
  checkModel(duts, "GPT-2", gpt2(), prompt(tokens - decodeSteps), {}, {}, report);
  if (report.verdict() != Verdict::pass) throw KernelFault("a timed model check did not pass");
}

/// One case, from drawing its inputs to its verdict, at ten times its first size.
void scaleCase(Track& track, const char* name, const Sizes& usual) {
  const Op& op = opNamed(name);
  track.scale(op.name + ' ' + op.sizes.front().name, usual.front(), [&](std::size_t size) {
    Sizes sizes = usual;
    sizes.front() = size;
    const auto run = [&op, sizes, duts = std::make_shared<Opened>(openBestCpu())] {
      const Case drawn = makeCase(op, Type::f32, Domain(Type::f32, {}), {sizes});
      const Trial trial = tryCase(duts->front()->harness, drawn, {}, {});
      if (!trial.passed()) throw KernelFault("a timed case did not pass");
    };
    return SizedJob{op.work(sizes), run};
  });
}

void raceEveryOp(Track& track) {
  track.runOnce("every op on every target", {.seconds = 30}, [] { check(open({"cpu"})); });
}

void racePlain(Track& track) {
  track.runOnce("every built-in backend", {.seconds = 90}, [] { check(open(builtInBackends)); });
}

void raceKernels(Track& track) {
  track.runOnce("matmul in plain C", {.seconds = 5}, [] { check(openSource(plainMatmul)); });
  track.runOnce("attention in plain C", {.seconds = 5}, [] { check(openSource(plainAttention)); });
}

void raceModel(Track& track, const char* targets, Opened (*openTargets)()) {
  constexpr std::size_t tokens = 1024;
  gpt2();  // Making up weights is no part of a check.
  track.runOnce(
      fmt::format("{} tokens on {}", tokens, targets), {.timesPeer = 15, .bytes = 3e9},
      [=] { checkGpt2(openTargets(), tokens); }, forwardPeers("float64", tokens));
}

void raceModelOnBest(Track& track) { raceModel(track, "the best target", openBestCpu); }

void raceGrowth(Track& track) {
  keepFreedMemory();  // As `check` does.
  scaleCase(track, "softmax", {1024, 1024});
  scaleCase(track, "linear", {1024, 768, 768});
  scaleCase(track, "attention", {128, 0, 12, 12, 64});
  gpt2();  // The weights do not grow with the text.
  track.scale("GPT-2 tokens", 32, [](std::size_t tokens) {
    return SizedJob{forwardOperations(tokens), [=] { checkGpt2(openBestCpu(), tokens); }};
  });
}

void raceModelOnAll(Track& track) {
  raceModel(track, "every target", [] { return open({"cpu"}); });
}

const Race everyOpRace("judge-cpu", raceEveryOp);
const Race plainRace("judge-plain", racePlain);
const Race kernelRace("judge-kernel", raceKernels);
const Race growthRace("judge-growth", raceGrowth);
const Race bestModelRace("judge-model-best", raceModelOnBest);
const Race everyModelRace("judge-model-all", raceModelOnAll);

}  // namespace
}  // namespace ulpine::bench
