// The whole of GPT-2 124M, on the oracle and on the cpu backend.
#include <fmt/core.h>

#include "conformance/model/reference_decoder.h"
#include "conformance/model/runner.h"
#include "tools/bench/gpt2.h"

namespace ulpine::bench {
namespace {

constexpr double f32Tolerance = 1e-4, f64Tolerance = 1e-12;

/// A pass is long enough to warm its own caches.
constexpr Turn onePass{.calls = 1};

Heat forwardHeat(Limit limit, double target) {
  return {fmt::format("{} tokens, all logits", promptLength),
          {promptLength, "tokens/s"},
          {{limit, forwardOperations(promptLength)}},
          target};
}

Heat decodingHeat(double share, double target) {
  return {fmt::format("after {} tokens", promptLength),
          {1, "tokens/s"},
          {{Limit::memory, decodingBytes(), share}},
          target};
}

Job oracleForward(std::size_t tokens) {
  return forwardJob([] { return oracleDecoder(gpt2()); }, tokens);
}

/// The weights stay on the device from one text to the next.
Job deviceForward(Device& device, std::size_t tokens) {
  const auto fresh = [runner = std::make_shared<Runner>(device, gpt2(), tokens)] {
    runner->restart({});
    return runner;
  };
  return forwardJob(fresh, tokens);
}

void raceOracleForward(Track& track) {
  track.race(forwardHeat(Limit::unfusedF64, 1), {.tolerance = f64Tolerance},
             oracleForward(promptLength), forwardPeers("float64"), onePass);
  track.scale("tokens", promptLength, [](std::size_t tokens) {
    return SizedJob{forwardOperations(tokens), oracleForward(tokens).run};
  });
}

void raceOracleDecoding(Track& track) {
  track.race(decodingHeat(0, 2), {.tolerance = f64Tolerance}, decodingJob(oracleDecoder(gpt2())),
             decodingPeers("float64"), decodingTurn);
}

void raceCpuForward(Track& track) {
  track.race(forwardHeat(Limit::fusedF32, 1.1),
             {contenderOf(oracleForward(promptLength)).answer(), f32Tolerance},
             deviceForward(track.cpu(), promptLength), forwardPeers("float32"), onePass);
  track.scale("tokens", promptLength, [&](std::size_t tokens) {
    return SizedJob{forwardOperations(tokens), deviceForward(track.cpu(), tokens).run};
  });
}

void raceCpuDecoding(Track& track) {
  track.race(decodingHeat(0.75, 1.7),
             {contenderOf(decodingJob(oracleDecoder(gpt2()))).answer(), f32Tolerance},
             decodingJob(std::make_shared<Runner>(track.cpu(), gpt2(), gpt2().sizes.context)),
             decodingPeers("float32"), decodingTurn);
}

const Race oracleForwardRace("oracle-forward", raceOracleForward);
const Race oracleDecodingRace("oracle-decode", raceOracleDecoding);
const Race cpuForwardRace("cpu-forward", raceCpuForward);
const Race cpuDecodingRace("cpu-decode", raceCpuDecoding);

}  // namespace
}  // namespace ulpine::bench
