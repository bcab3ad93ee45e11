#include "reference/math/pytorch_l2_norm.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace ulpine::reference::math {

namespace {

using std::size_t;
using Floats = std::vector<float>;
using Terms = std::span<const float>;

/// A sum runs in four AVX2 vectors at once.
constexpr size_t lanes = 8, streams = 4 * lanes;

/// To nearest, with ties to even.
float toBf16(float x) {
  if (std::isnan(x)) return x;
  const auto bits = std::bit_cast<std::uint32_t>(x);
  return std::bit_cast<float>((bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000);
}

float unrounded(float x) { return x; }

float sumInOrder(Terms terms) { return std::accumulate(terms.begin(), terms.end(), 0.0f); }

/// Three times over, whole runs of terms collapse into one term each, and what is left over joins
/// the total. A run is 16 terms, or more from 2¹⁹ terms on.
float sumByCascade(Terms all) {
  const size_t ceilLog2 = std::bit_width(std::max<size_t>(all.size(), 1) - 1);
  const size_t run = size_t{1} << std::max<size_t>(4, ceilLog2 / 4);
  Floats level(all.begin(), all.end());
  float total = 0;
  for (int round = 0; round < 3; ++round) {
    Floats runs;
    Terms rest = level;
    for (; rest.size() >= run; rest = rest.subspan(run))
      runs.push_back(sumInOrder(rest.first(run)));
    total += sumInOrder(rest);
    level = std::move(runs);
  }
  return total + sumInOrder(level);
}

/// Stream s sums every 32nd term from s on. Whole vectors after the last whole 32 go to the first 8
/// streams, up to the last multiple of `unit`; the terms after that are added one by one at the
/// end.
float sumInVectors(Terms terms, float (*sumStream)(Terms), size_t unit) {
  const size_t streamed = terms.size() / streams * streams, vectored = terms.size() / unit * unit;
  std::array<float, streams> sums{};
  for (size_t s = 0; s < streams; ++s) {
    Floats stream;
    for (size_t i = s; i < streamed; i += streams) stream.push_back(terms[i]);
    sums[s] = sumStream(stream);
  }
  for (size_t i = streamed; i < vectored; ++i) sums[i % lanes] += terms[i];
  for (size_t s = lanes; s < streams; ++s) sums[s % lanes] += sums[s];
  return std::accumulate(terms.begin() + vectored, terms.end(),
                         sumInOrder(Terms(sums).first(lanes)));
}

/// Scales row r by `factorOf(its squares, r)`, with `round` after each product.
Floats scaleRows(Terms x, size_t cols, float (*round)(float), auto factorOf) {
  Floats y(x.size()), squares(cols);
  for (size_t r = 0; r * cols < x.size(); ++r) {
    const Terms row = x.subspan(r * cols, cols);
    for (size_t c = 0; c < cols; ++c) squares[c] = round(row[c] * row[c]);
    const float factor = factorOf(squares, r);
    for (size_t c = 0; c < cols; ++c) y[r * cols + c] = round(row[c] * factor);
  }
  return y;
}

}  // namespace

Floats pytorchL2NormF32(Terms x, size_t cols, float eps) {
  return scaleRows(x, cols, unrounded, [&](Terms squares, size_t) {
    return 1 / std::sqrt(sumInVectors(squares, sumByCascade, lanes) + eps);
  });
}

Floats pytorchL2NormBf16(Terms x, size_t cols, float eps, size_t repeats) {
  constexpr size_t rsqrtWidth = 32;
  return scaleRows(x, cols, toBf16, [&](Terms squares, size_t r) {
    const float total = toBf16(sumInVectors(squares, sumInOrder, streams));
    const float root = std::sqrt(toBf16(total + eps));
    const bool inVector = r * repeats < x.size() / cols * repeats / rsqrtWidth * rsqrtWidth;
    return toBf16(1 / (inVector ? root : toBf16(root)));
  });
}

}  // namespace ulpine::reference::math
