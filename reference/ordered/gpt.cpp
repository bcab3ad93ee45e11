#include "reference/ordered/gpt.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>

#include "reference/ordered/attention.h"
#include "reference/ordered/elementwise.h"
#include "reference/ordered/product.h"
#include "reference/threads/threads.h"

namespace ulpine::reference::ordered {
namespace {

using std::size_t;

/// Fewer elements than this do not repay waking a thread.
constexpr size_t elementsPerThread = 1 << 13;

template <class Weight>
void checkLengths(const GptWeights<Weight>& w) {
  const auto require = [](bool holds, const std::string& what) {
    if (!holds) throw std::invalid_argument("the model's " + what);
  };
  const size_t d = w.gf.size();
  require(d > 0 && w.heads > 0 && d % w.heads == 0, "width is not a multiple of its heads");
  require(w.bf.size() == d && w.wte.size() % d == 0 && w.wpe.size() % d == 0,
          "embeddings and final layer norm differ in width");
  require(w.projection().size() == w.wte.size(), "head is not of the embedding's shape");
  for (size_t l = 0; l < w.layers.size(); ++l) {
    const LayerWeights<Weight>& x = w.layers[l];
    const auto expect = [&](size_t length, auto... arrays) {
      require(length > 0 && ((arrays.size() == length) && ...),
              "layer " + std::to_string(l) + " has weights of the wrong length");
    };
    expect(d, x.g1, x.b1, x.bq, x.bk, x.bv, x.bo, x.g2, x.b2, x.bproj);
    expect(d * d, x.wq, x.wk, x.wv, x.wo);
    expect(d * x.bfc.size(), x.wfc, x.wproj);
  }
}

/// Calls `body(offset)` with the offset of each row of `width` among `elements`.
void forEachRow(size_t elements, size_t width, auto body) {
  parallelFor(elements / width, elementsPerThread / width + 1, [&](size_t begin, size_t end) {
    for (size_t r = begin; r < end; ++r) body(r * width);
  });
}

/// y += x, where `x` is as long as `y` or is one row that every row gets.
template <class Real, class T>
void addTo(std::span<Real> y, std::span<const T> x, size_t width) {
  forEachRow(y.size(), width, [&](size_t offset) {
    const T* row = &x[offset % x.size()];
    for (size_t c = 0; c < width; ++c) y[offset + c] += Real(row[c]);
  });
}

template <class Real, class Weight>
void layerNorm(std::span<const Real> x, std::span<const Weight> g, std::span<const Weight> b,
               Real eps, std::vector<Real>& y) {
  const size_t d = g.size();
  y.resize(x.size());
  forEachRow(x.size(), d, [&](size_t offset) {
    const auto row = x.subspan(offset, d);
    const Real mean = std::accumulate(row.begin(), row.end(), Real{0}) / Real(d);
    Real squares = 0;
    for (const Real value : row) squares += (value - mean) * (value - mean);
    const Real invStd = 1 / std::sqrt(squares / Real(d) + eps);
    for (size_t c = 0; c < d; ++c)
      y[offset + c] = (row[c] - mean) * invStd * Real(g[c]) + Real(b[c]);
  });
}

template <class Real, class T>
std::vector<Real> roundedCopy(std::span<const T> x,
                              const std::function<void(std::span<Real>)>& round) {
  std::vector<Real> copy(x.begin(), x.end());
  parallelFor(copy.size(), elementsPerThread, [&](size_t begin, size_t end) {
    round(std::span(copy).subspan(begin, end - begin));
  });
  return copy;
}

/// y = x·w, where `w` is dense in one order or the other.
template <class Real, class Weight>
void product(const std::vector<Real>& x, Matrix<Weight> w,
             const std::function<void(std::span<Real>)>& round, Real* y) {
  if (round) {
    const auto copy = roundedCopy(std::span(w.data, w.rows * w.columns), round);
    const Matrix<Real> rounded{copy.data(), w.rows, w.columns, w.rowStride, w.columnStride};
    return product(roundedCopy(std::span(x), round), rounded, {}, y);
  }
  multiply(Matrix<Real>::dense(x.data(), x.size() / w.rows, w.rows), w, y);
}

}  // namespace

template <class Real, class Weight>
Gpt<Real, Weight>::Gpt(GptWeights<Weight> weights, Rounding multiplicands)
    : weights_(std::move(weights)),
      multiplicands_(std::move(multiplicands)),
      cache_(weights_.layers.size()) {
  checkLengths(weights_);
}

template <class Real, class Weight>
void Gpt<Real, Weight>::append(std::span<const std::uint32_t> tokens) {
  Rows x = embed(tokens);
  Workspace work;
  for (size_t l = 0; l < cache_.size(); ++l) runBlock(x, weights_.layers[l], cache_[l], work);
  hidden_.insert(hidden_.end(), x.begin(), x.end());
}

template <class Real, class Weight>
std::vector<Real> Gpt<Real, Weight>::logits(size_t first, size_t count) const {
  std::vector<Real> all(hiddenRows(first, count).size() / width() * vocabulary());
  writeLogits(first, count, all.data());
  return all;
}

template <class Real, class Weight>
void Gpt<Real, Weight>::writeLogits(size_t first, size_t count, Real* to) const {
  const auto head = Matrix<Weight>::dense(weights_.projection().data(), vocabulary(), width());
  Rows normed;
  layerNorm(hiddenRows(first, count), weights_.gf, weights_.bf, Real(weights_.eps), normed);
  product(normed, head.transposed(), multiplicands_, to);
}

template <class Real, class Weight>
std::span<const Real> Gpt<Real, Weight>::hiddenRows(size_t first, size_t count) const {
  if (first > length() || count > length() - first) {
    throw std::out_of_range("logits were asked for beyond the " + std::to_string(length()) +
                            " tokens given");
  }
  return std::span(hidden_).subspan(first * width(), count * width());
}

template <class Real, class Weight>
auto Gpt<Real, Weight>::embed(std::span<const std::uint32_t> tokens) const -> Rows {
  if (tokens.size() > context() - length()) {
    throw std::out_of_range(std::to_string(length() + tokens.size()) +
                            " tokens do not fit in a context of " + std::to_string(context()));
  }
  Rows x;
  for (const size_t token : tokens) {
    if (token >= vocabulary()) {
      throw std::out_of_range("token " + std::to_string(token) + " is outside a vocabulary of " +
                              std::to_string(vocabulary()));
    }
    const auto row = weights_.wte.subspan(token * width(), width());
    x.insert(x.end(), row.begin(), row.end());
  }
  addTo<Real>(x, weights_.wpe.subspan(hidden_.size(), x.size()), width());
  return x;
}

template <class Real, class Weight>
void Gpt<Real, Weight>::runBlock(Rows& x, const LayerWeights<Weight>& layer, LayerCache& cache,
                                 Workspace& work) const {
  using Weights = std::span<const Weight>;
  const size_t d = width(), t = x.size() / d, heads = weights_.heads, f = layer.bfc.size();
  const auto eps = Real(weights_.eps);
  // Gives the rows that it writes, which follow the first `kept` of `onto`.
  const auto linear = [&](const Rows& input, Weights w, Weights b, Rows& onto, size_t kept = 0) {
    onto.resize((kept + t) * b.size());
    const std::span y = std::span(onto).last(t * b.size());
    product(input, Matrix<Weight>::dense(w.data(), w.size() / b.size(), b.size()), multiplicands_,
            y.data());
    addTo(y, b, b.size());
    return y;
  };

  layerNorm<Real>(x, layer.g1, layer.b1, eps, work.normed);
  for (const std::span y : {linear(work.normed, layer.wq, layer.bq, work.queries),
                            linear(work.normed, layer.wk, layer.bk, cache.keys, length()),
                            linear(work.normed, layer.wv, layer.bv, cache.values, length())}) {
    if (multiplicands_) multiplicands_(y);
  }
  const AttentionShape shape{t, length(), heads, heads, d / heads};
  const Rows mixed = attention<Real>(work.queries, cache.keys, cache.values, shape,
                                     1 / std::sqrt(Real(shape.dim)), multiplicands_);
  addTo<Real, Real>(x, linear(mixed, layer.wo, layer.bo, work.update), d);

  layerNorm<Real>(x, layer.g2, layer.b2, eps, work.normed);
  const std::span hidden = linear(work.normed, layer.wfc, layer.bfc, work.expanded);
  forEachRow(hidden.size(), f, [&](size_t offset) { gelu(hidden.subspan(offset, f)); });
  addTo<Real, Real>(x, linear(work.expanded, layer.wproj, layer.bproj, work.update), d);
}

template class Gpt<double, float>;
template class Gpt<double, double>;
template class Gpt<float, float>;

}  // namespace ulpine::reference::ordered
