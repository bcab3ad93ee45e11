// The transducer loss (Graves 2012) and its gradient with respect to the logits. Blank is 0.
#pragma once

#include <vector>

#include "kernels/cpu/simd/loops.h"
#include "kernels/cpu/simd/softmax.h"

HWY_BEFORE_NAMESPACE();
namespace ulpine::kernels::cpu::HWY_NAMESPACE {

/// The alignments of one sequence. From cell (i, j) a blank leads to (i + 1, j), and label j to
/// (i, j + 1). Log-probabilities grow with the length of a path, so they are kept in binary64.
class Lattice {
 public:
  /// The logits `x` are [frames or more, stride, vocab].
  Lattice(Input x, const std::int32_t* labels, Size frames, Size labelCount, Size stride,
          Size vocab)
      : labels(labels),
        frames(frames),
        labelCount(labelCount),
        vocab(vocab),
        cells((frames + 1) * (labelCount + 2)) {
    Reader reader(x);
    for (Size i = 0; i < frames; ++i) {
      for (Size j = 0; j <= labelCount; ++j) {
        const float* logits = reader.read((i * stride + j) * vocab, vocab);
        const LogSumExp total(logits, vocab);
        cells[index(i, j)].blank = total.logProbability(logits[0]);
        if (j < labelCount) cells[index(i, j)].label = total.logProbability(logits[labels[j]]);
      }
    }
    sumPrefixes();
    sumSuffixes();
  }

  double loss() const { return -cells[0].suffix; }

  /// The softmax times the chance of passing through the cell, less the chance of each way out.
  void writeGradient(Size i, Size j, const float* logits, float* gradient) const {
    if (i >= frames || j > labelCount) return std::fill(gradient, gradient + vocab, 0.0f);
    const double before = cells[index(i, j)].prefix + loss();
    const double byBlank = std::exp(before + suffixByBlank(i, j));
    const double byLabel = std::exp(before + suffixByLabel(i, j));
    softmaxRow(logits, gradient, vocab, float(byBlank + byLabel));
    gradient[0] = float(gradient[0] - byBlank);
    if (j < labelCount) gradient[labels[j]] = float(gradient[labels[j]] - byLabel);
  }

 private:
  static constexpr double never = -std::numeric_limits<double>::infinity();

  /// Log-probabilities: of the two steps, of reaching the cell, and of finishing from it.
  struct Cell {
    double blank = never, label = never, prefix = never, suffix = never;
  };

  static double logAdd(double a, double b) {
    if (a == never && b == never) return never;
    return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b)));
  }

  /// There is a spare row and a spare column, so every step leads to some cell.
  Size index(Size i, Size j) const { return i * (labelCount + 2) + j; }

  double suffixByBlank(Size i, Size j) const {
    return cells[index(i, j)].blank + cells[index(i + 1, j)].suffix;
  }
  double suffixByLabel(Size i, Size j) const {
    return cells[index(i, j)].label + cells[index(i, j + 1)].suffix;
  }

  void sumPrefixes() {
    cells[0].prefix = 0;
    for (Size i = 0; i < frames; ++i) {
      for (Size j = 0; j <= labelCount; ++j) {
        const Cell& cell = cells[index(i, j)];
        cells[index(i + 1, j)].prefix = cell.prefix + cell.blank;
        double& next = cells[index(i, j + 1)].prefix;
        next = logAdd(next, cell.prefix + cell.label);
      }
    }
  }

  void sumSuffixes() {
    cells[index(frames, labelCount)].suffix = 0;
    for (Size i = frames; i-- > 0;) {
      for (Size j = labelCount + 1; j-- > 0;) {
        cells[index(i, j)].suffix = logAdd(suffixByBlank(i, j), suffixByLabel(i, j));
      }
    }
  }

  const std::int32_t* labels;
  Size frames, labelCount, vocab;
  std::vector<Cell> cells;
};

inline void rnntLoss(Input x, const std::int32_t* labels, const std::int32_t* tLen,
                     const std::int32_t* uLen, Output loss, Output dx, Size batch, Size t, Size u,
                     Size vocab) {
  for (Size b = 0; b < batch; ++b) {
    checkRange("t_len", tLen[b], 1, t);
    checkRange("u_len", uLen[b], 0, u);
    for (std::int32_t j = 0; j < uLen[b]; ++j) checkRange("label", labels[b * u + j], 1, vocab - 1);
  }
  const Size cells = t * (u + 1);
  parallelFor(batch, 8 * cells * vocab, [&](Size first, Size last) HWY_ATTR {
    for (Size b = first; b < last; ++b) {
      const Input logits = x.from(b * cells * vocab);
      const Lattice lattice(logits, labels + b * u, tLen[b], uLen[b], u + 1, vocab);
      const auto value = float(lattice.loss());
      storeRow(&value, loss.from(b), 1);
      const auto body = [&](Size cell, float* to, const float* from) HWY_ATTR {
        lattice.writeGradient(cell / (u + 1), cell % (u + 1), from, to);
      };
      forEachRow(cells, vocab, body, dx.from(b * cells * vocab), logits);
    }
  });
}

inline const Kernel rnntLossKernel(
    HWY_TARGET,
    "rnnt_loss; x[batch,t,u+1,vocab] labels[batch,u] t_len[batch] u_len[batch] "
    "loss[batch] dx[batch,t,u+1,vocab]; batch t u? vocab",
    rnntLoss, rowByRow);

}  // namespace ulpine::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
