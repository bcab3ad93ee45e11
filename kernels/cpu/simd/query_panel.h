// Online softmax attention for `panelWidth` queries at once. Everything is transposed, with one
// query to a lane, so keys and values need no packing and softmax never sums across a vector.
#pragma once

#include "kernels/cpu/simd/exponential.h"
#include "kernels/cpu/simd/tile.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

class QueryPanel {
 public:
  static constexpr Size mostKeys = 96;  ///< In one call of `attend`.

  static Size floatsNeeded(Size dim, Size queryCount) {
    return (2 * dim + 2) * panelWidth * ceilDivide(queryCount, panelWidth);
  }

  /// The panel that holds `query`, of those that lie one after another in `state`.
  QueryPanel(float* state, Size dim, Size query)
      : dim(dim),
        queries(state + floatsNeeded(dim, query - query % panelWidth)),
        mixed(queries + dim * panelWidth),
        totals(mixed + dim * panelWidth),
        maxima(totals + panelWidth) {}

  void clear() {
    std::fill(queries, maxima, 0.0f);
    // No finite score is lower, and a score of −∞ gets the weight 0 where −∞ here would give NaN.
    std::fill_n(maxima, panelWidth, std::numeric_limits<float>::lowest());
  }

  void setQuery(Size lane, const float* query) {
    for (Size c = 0; c < dim; ++c) queries[c * panelWidth + lane] = query[c];
  }

  /// Takes in keys and values, both [count, dim]. Every query sees the first `shared` of them; key
  /// `shared` + j is seen by the lanes beyond `diagonal` + j.
  void attend(const float* keys, const float* values, Size count, Size shared, Size diagonal,
              float scale) {
    HWY_ALIGN float weights[mostKeys * panelWidth];
    std::fill_n(weights, count * panelWidth, 0.0f);
    multiplyPanel({keys, dim, 1}, queries, weights, count, dim);
    for (Size v = 0; v < tileVectors; ++v) {
      weigh(v, weights, count, scaleAndMask(v, weights, count, shared, diagonal, scale));
    }
    multiplyPanel({values, 1, dim}, weights, mixed, dim, shared);
    if (shared == count) return;
    multiplyPanel<Terms::beyondDiagonal>({values + shared * dim, 1, dim},
                                         weights + shared * panelWidth, mixed, dim, count - shared,
                                         diagonal);
  }

  void getResult(Size lane, float* y) const {
    for (Size c = 0; c < dim; ++c) y[c] = mixed[c * panelWidth + lane] / totals[lane];
  }

 private:
  /// Turns dot products into scores, in the lanes of vector `v`, and returns the new maxima.
  Vec scaleAndMask(Size v, float* scores, Size count, Size shared, Size diagonal,
                   float scale) const {
    Vec largest = load(maxima + v * lanes);
    for (Size j = 0; j < count; ++j) {
      float* at = scores + j * panelWidth + v * lanes;
      Vec score = load(at) * splat(scale);
      if (j >= shared) {
        score = hn::IfThenElse(beyond(diagonal + j - shared, v), score, splat(-infinity));
      }
      store(score, at);
      largest = hn::Max(largest, score);
    }
    return largest;
  }

  /// Turns scores into weights relative to `largest`, and rescales the earlier sums to match.
  void weigh(Size v, float* scores, Size count, Vec largest) {
    Vec total = hn::Zero(f32);
    for (Size j = 0; j < count; ++j) {
      float* at = scores + j * panelWidth + v * lanes;
      const Vec weight = expOfNonPositive(load(at) - largest);
      store(weight, at);
      total = total + weight;
    }
    const Vec rescale = expOfNonPositive(load(maxima + v * lanes) - largest);
    store(largest, maxima + v * lanes);
    store(hn::MulAdd(load(totals + v * lanes), rescale, total), totals + v * lanes);
    for (Size c = 0; c < dim; ++c) {
      float* at = mixed + c * panelWidth + v * lanes;
      store(load(at) * rescale, at);
    }
  }

  Size dim;
  float* queries;  ///< [dim, panelWidth]
  float* mixed;    ///< [dim, panelWidth]: Σ weight·value so far.
  float* totals;   ///< Σ weight so far.
  float* maxima;   ///< The largest score so far, whose weight is 1.
};

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
