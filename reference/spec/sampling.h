// The SplitMix64 generator and top-k sampling.
#pragma once

#include <utility>

#include "reference/spec/prelude.h"

namespace ulpine::reference {

/// One step of SplitMix64: {the next state, its output word}.
constexpr std::pair<Index, Index> splitMix(Index state) {
  const auto fold = [](Index word, int shift) { return word ^ (word >> shift); };
  const Index next = state + 0x9e3779b97f4a7c15;
  return {next, fold(fold(fold(next, 30) * 0xbf58476d1ce4e5b9, 27) * 0x94d049bb133111eb, 31)};
}

/// A word's top 53 bits, as a fraction in [0, 1).
constexpr double unitFloat(Index word) { return double(word >> 11) * 0x1p-53; }

Array negInfs(Index k);

/// The descending buffer buf[k] with s[i] put in after its equals. NaN never gets in.
Array insertTop(const Array& buf, const Array& s, Index i, Index k);

/// The `k` largest of `s`, descending, with repeats, padded with −∞. Takes s.size()·k steps.
Array topKBuffer(const Array& s, Index k);

/// Draws among the scores ≥ buf[k − 1], in index order, with weights exp((score − buf[0]) /
/// temperature): {the token, the next state}. The token is s.size() if no score is kept.
std::pair<Index, Index> sampleFrom(const Array& s, const Array& buf, Index k, double temperature,
                                   Index state);

/// `sampleFrom` on `topKBuffer`, so ties with the k-th score are kept. k = 0 counts as 1.
std::pair<Index, Index> sampleTopK(const Array& s, Index k, double temperature, Index state);

}  // namespace ulpine::reference
