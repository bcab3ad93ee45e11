// GPT-2 with a key-value cache. In double it has the bits of the specification's `forward`, however
// the tokens are split between calls. In float it is the yardstick for an f32 backend's error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace ulpine::reference::ordered {

/// Views of one block's weights, under the specification's names. Matrices are dense and
/// row-major, [inputs, outputs], as in a Hugging Face GPT-2 checkpoint.
template <class Weight>
struct LayerWeights {
  std::span<const Weight> g1, b1;                          ///< The first layer norm: [d] each.
  std::span<const Weight> wq, bq, wk, bk, wv, bv, wo, bo;  ///< [d, d] and [d].
  std::span<const Weight> g2, b2;                          ///< The second layer norm.
  std::span<const Weight> wfc, bfc;                        ///< [d, f] and [f].
  std::span<const Weight> wproj, bproj;                    ///< [f, d] and [d].
};

/// Views of a whole model's weights, which must outlive every `Gpt` made from them. The width d,
/// the hidden width f, the vocabulary and the context follow from the views' lengths.
template <class Weight>
struct GptWeights {
  std::size_t heads = 0;
  double eps = 1e-5;
  std::span<const Weight> wte;  ///< [vocab, d].
  std::span<const Weight> wpe;  ///< [context, d].
  std::vector<LayerWeights<Weight>> layers;
  std::span<const Weight> gf, bf;  ///< The final layer norm: [d] each.
  std::span<const Weight> head;    ///< The output projection, [vocab, d]; empty if that is `wte`.

  std::span<const Weight> projection() const { return head.empty() ? wte : head; }
};

/// Provided for (Real, Weight) = (double, float), (double, double) and (float, float).
template <class Real, class Weight>
class Gpt {
 public:
  /// Rounds values in place. It may be called from several threads at once.
  using Rounding = std::function<void(std::span<Real>)>;

  /// `multiplicands`, if given, is applied to copies of both operands of every matrix product,
  /// attention's two included. Throws std::invalid_argument if the weights' lengths disagree.
  explicit Gpt(GptWeights<Weight> weights, Rounding multiplicands = {});

  /// Runs further tokens through the blocks. Throws std::out_of_range, and changes nothing, if one
  /// is outside the vocabulary or they do not fit in the context.
  void append(std::span<const std::uint32_t> tokens);

  /// How many tokens have been appended.
  std::size_t length() const { return hidden_.size() / width(); }
  std::size_t width() const { return weights_.gf.size(); }
  std::size_t vocabulary() const { return weights_.wte.size() / width(); }
  std::size_t context() const { return weights_.wpe.size() / width(); }

  /// The logits [count, vocab] of the positions from `first`, counted from the first token ever
  /// appended. Throws std::out_of_range past `length()`.
  std::vector<Real> logits(std::size_t first, std::size_t count) const;
  /// The same, written to `to`, which has room for them.
  void writeLogits(std::size_t first, std::size_t count, Real* to) const;
  std::vector<Real> logits() const { return logits(0, length()); }
  std::vector<Real> lastLogits() const { return logits(length() - 1, 1); }

 private:
  using Rows = std::vector<Real>;
  struct LayerCache {
    Rows keys, values;  ///< [length, d] each.
  };
  /// A row for each new token. The blocks share it, since fresh memory costs a fault for each page.
  struct Workspace {
    Rows normed, queries, update, expanded;
  };

  std::span<const Real> hiddenRows(std::size_t first, std::size_t count) const;
  Rows embed(std::span<const std::uint32_t> tokens) const;
  void runBlock(Rows& x, const LayerWeights<Weight>& layer, LayerCache& cache,
                Workspace& work) const;

  GptWeights<Weight> weights_;
  Rounding multiplicands_;
  std::vector<LayerCache> cache_;
  Rows hidden_;  ///< The last block's output, [length, d].
};

}  // namespace ulpine::reference::ordered
