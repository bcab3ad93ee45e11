// A GPT-2 part of the way through a text, on the reference or on a backend.
#pragma once

#include <cstdint>
#include <span>

#include "conformance/data/tensor.h"
#include "conformance/model/text/tokenizer.h"

namespace ulpine {

struct Sampling {
  std::size_t topK = 40;
  double temperature = 0.8;
};

class Decoder {
 public:
  virtual ~Decoder() = default;

  /// Runs at least one more token through the blocks.
  virtual void append(std::span<const Token> tokens) = 0;
  /// [count, vocabulary], for positions within the latest `append`, counted from the text's start.
  virtual Tensor logits(std::size_t first, std::size_t count) = 0;

  /// Sets SplitMix64's state, which each `sample` advances by one step.
  virtual void seed(std::uint64_t state) = 0;
  /// Draws the token to follow the text, and does not append it.
  virtual Token sample(const Sampling& sampling) = 0;
};

}  // namespace ulpine
