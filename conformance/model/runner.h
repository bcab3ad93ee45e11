// GPT-2 in f32 on any backend, composed from the catalogue's ops.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "conformance/model/decoder.h"
#include "conformance/model/model.h"
#include "conformance/targets/devices/device.h"

namespace ulpine {

/// One call of a running model. Its last operand is an output.
struct Launch {
  Call call;
  std::vector<Region> operands;
  std::string place;  ///< "layer 3, query"
};

/// Ops are only enqueued: `logits` and `sample` each wait once. A weight goes up once, into a
/// constant buffer, and each layer's keys and values are written straight into its cache.
class Runner final : public Decoder {
 public:
  /// Those that it calls, in order of first use.
  static constexpr std::array ops{"embed", "layer_norm", "linear",   "attention",
                                  "add",   "gelu",       "matmul_t", "sample_top_k"};
  /// The most rows of logits that one call of the head computes.
  static constexpr std::size_t headRows = 64;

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
  struct Cache {
    Region keys, values;  ///< [capacity, width] each.
  };

  Region withMargins(std::size_t bytes);
  Region allocate(std::size_t bytes);
  Region weight(const Tensor& tensor);
  Region rows(const Region& matrix, std::size_t first, std::size_t count) const;

  void runBlock(std::size_t layer, std::size_t count);
  Region runHead(std::size_t first, std::size_t count);
  void normalize(const std::string& place, const Region& x, const Affine& norm, const Region& y);
  void project(const std::string& place, const Region& x, const Affine& map, const Region& y);
  void add(const std::string& place, const Region& a, const Region& b, const Region& y);
  void dispatch(Launch launch);

  Device& device_;
  Model model_;
  std::size_t capacity_;
  std::size_t length_ = 0, latest_ = 0;  // Tokens in all, and before the latest `append`.
  std::function<void(const Launch&)> run_;
  std::vector<BufferId> buffers_;
  std::map<const Tensor*, Region> weights_;
  std::vector<Cache> caches_;
  // A row for each token of the latest `append`. No op may write where it reads.
  Region tokens_, stream_, midstream_, normed_, query_, mixed_, update_, expanded_, activated_;
  Region logits_, state_, drawn_;
};

}  // namespace ulpine
