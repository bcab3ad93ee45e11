#include "conformance/model/audit/surroundings.h"

#include <algorithm>

#include "conformance/data/bytes.h"
#include "conformance/judge/verdict/harness.h"

namespace ulpine {
namespace {

/// A small number in f32, which both a store and an addition change.
const std::vector<std::byte> canaryBytes(Runner::marginBytes, std::byte(0x11));

/// The first byte at which `region` differs from `wanted`, if any.
std::optional<std::size_t> firstChange(Device& device, const Region& region,
                                       std::span<const std::byte> wanted) {
  std::vector<std::byte> found(region.bytes);
  device.download(region, found.data());
  if (sameBytes(found, wanted)) return std::nullopt;
  return std::ranges::mismatch(found, wanted).in1 - found.begin();
}

}  // namespace

Surroundings::Surroundings(Device& device, const Runner& runner, const Case& inputs,
                           const Launch& launch)
    : device_(device), runner_(runner), inputs_(inputs), launch_(launch) {
  constexpr std::size_t margin = Runner::marginBytes;
  for (std::size_t i = 0; i < launch.operands.size(); ++i) {
    if (!inputs.op->operands[i].isWritten()) continue;
    const auto [buffer, offset, bytes] = launch.operands[i];
    for (const bool before : {true, false}) {
      const Region region{buffer, before ? offset - margin : offset + bytes, margin};
      Canary& canary = canaries_.emplace_back(Canary{i, before, region, canaryBytes});
      device.download(region, canary.displaced.data());
      device.upload(region, canaryBytes.data());
    }
  }
}

std::optional<Fault> Surroundings::mend(bool withWeights) const {
  std::optional<Fault> first;
  for (const auto& [operand, before, region, displaced] : canaries_) {
    if (const auto at = firstChange(device_, region, canaryBytes); at && !first)
      first = strayWrite(inputs_, operand, before, before ? region.bytes - 1 - *at : *at);
    device_.upload(region, displaced.data());
  }
  for (std::size_t i = 0; i < launch_.operands.size(); ++i) {
    const Region& region = launch_.operands[i];
    if (inputs_.op->operands[i].isWritten() || (!withWeights && runner_.weightAt(region))) continue;
    const auto at = firstChange(device_, region, inputs_.operands[i].bytes());
    if (!at) continue;
    if (!first) first = changedInput(inputs_, i, *at);
    device_.upload(region, inputs_.operands[i].bytes().data());
  }
  return first;
}

}  // namespace ulpine
