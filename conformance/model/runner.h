// Runs GPT-2's calls on any backend.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "conformance/model/calls.h"
#include "conformance/targets/devices/device.h"

namespace ulpine {

/// One call of a running model. Its last operand is an output.
struct Launch {
  Call call;
  std::vector<Region> operands;
  std::string place;  ///< "layer 3, query"
};

/// Ops are only enqueued: `logits` and `sample` each wait once. A weight goes up once, into a
/// constant buffer.
class Runner final : public Decoder {
 public:
  /// Each output has at least this much of its buffer on either side, for a judge's canaries.
  static constexpr std::size_t marginBytes = 512;

  /// Has room for a text of `capacity` tokens. `device` outlives the runner.
  Runner(Device& device, const Model& model, std::size_t capacity);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner() override;

  void append(std::span<const Token> tokens) override;
  Tensor logits(std::size_t first, std::size_t count) override;
  void seed(std::uint64_t state) override;
  Token sample(const Sampling& sampling) override;

  /// Starts a new text, whose calls go to `run` instead of straight to the device.
  void restart(std::function<void(const Launch&)> run);
  /// The weight that `region` is the whole of, if any.
  const Tensor* weightAt(const Region& region) const;

 private:
  Region withMargins(std::size_t bytes);
  Region regionOf(ArrayPart part, std::size_t elements);
  void run(const ModelCall& call);
  void runHead(std::size_t first, std::size_t count);
  void dispatch(Launch launch);

  Device& device_;
  Gpt2Calls calls_;
  std::size_t capacity_;
  std::size_t length_ = 0, latest_ = 0;  // Tokens in all, and before the latest `append`.
  std::function<void(const Launch&)> run_;
  /// For each array, once it has been used.
  std::vector<std::optional<Region>> regions_;
};

}  // namespace ulpine
