// GPT-2 as a list of calls of the catalogue's ops, on arrays that nothing here holds.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "conformance/cases/case.h"
#include "conformance/model/decoder.h"
#include "conformance/model/model.h"

namespace ulpine {

/// An operand: one of the model's arrays from some element on. The call says how many.
struct ArrayPart {
  std::size_t array, first = 0;
};

struct ModelCall {
  Call call;
  /// The last is an output. No call writes where it reads.
  std::vector<ArrayPart> operands;
  std::string place;  ///< "layer 3, query"
};

using ModelCalls = std::vector<ModelCall>;

class Gpt2Calls {
 public:
  /// In order of first use.
  static constexpr std::array ops{"embed", "layer_norm", "linear",   "attention",
                                  "add",   "gelu",       "matmul_t", "sample_top_k"};
  /// The most rows of logits that one call of the head computes.
  static constexpr std::size_t headRows = 64;

  /// In f32, with room for a text of `capacity` tokens.
  Gpt2Calls(const Model& model, std::size_t capacity);
  Gpt2Calls(const Gpt2Calls&) = delete;
  Gpt2Calls& operator=(const Gpt2Calls&) = delete;

  struct Array {
    Type type;
    std::size_t elements;
    /// Null unless it is a weight.
    const Tensor* weight;
  };
  const std::vector<Array>& arrays() const { return arrays_; }
  const ModelSizes& sizes() const { return model_.sizes; }

  /// Takes `count` tokens from `tokens`, which follow `past` others, through every block. Their
  /// keys and values go straight into each layer's cache.
  ModelCalls append(std::size_t past, std::size_t count) const;
  /// Fills `logits` for some of the latest `append`'s tokens.
  ModelCalls head(std::size_t first, std::size_t count) const;
  /// Draws from the first row of `logits` into `drawn`, and moves `state` on.
  ModelCall sample(const Sampling& sampling) const;

  ArrayPart tokens{}, logits{}, state{}, drawn{};

 private:
  struct Cache {
    ArrayPart keys, values;  ///< [capacity, width] each.
  };

  ArrayPart newArray(Type type, std::size_t elements, const Tensor* weight = nullptr);
  void addBlock(ModelCalls& calls, std::size_t layer, std::size_t past, std::size_t count) const;
  ModelCall normalize(std::string place, std::size_t rows, ArrayPart x, const Affine& norm) const;
  ModelCall project(std::string place, std::size_t rows, ArrayPart x, const Affine& map,
                    ArrayPart y) const;

  Model model_;
  std::vector<Array> arrays_;
  std::map<const Tensor*, ArrayPart> weights_;
  std::vector<Cache> caches_;
  // A row for each token of the latest `append`: [capacity, width], and the last two [capacity,
  // hidden].
  ArrayPart stream_{}, midstream_{}, normed_{}, query_{}, mixed_{}, update_{}, expanded_{},
      activated_{};
};

/// Every operand after the call, with the oracle's answers rounded once.
std::vector<Tensor> rightAnswers(const Case& inputs);

}  // namespace ulpine
