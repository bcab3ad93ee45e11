#include "reference/ordered/gpt.h"

#include <array>
#include <atomic>
#include <bit>
#include <tuple>

#include "reference/exact/gpt.h"
#include "reference/math/functions.h"
#include "reference/ordered/attention.h"
#include "reference/ordered/elementwise.h"
#include "reference/spec/attention.h"
#include "reference/spec/cache.h"
#include "reference/spec/elementary.h"
#include "reference/spec/model.h"
#include "reference/spec/rows.h"
#include "reference/testing/inputs.h"
#include "reference/testing/machines.h"
#include "testing.h"

namespace ulpine::reference {
namespace {

using std::size_t;
using Tokens = std::vector<std::uint32_t>;
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

struct Sizes {
  size_t layers, t, nh, dh, f, vocab;
};
const std::vector<Sizes> modelSizes{
    {1, 1, 1, 1, 1, 1}, {0, 3, 2, 2, 3, 5}, {3, 7, 3, 5, 11, 13}, {2, 67, 2, 25, 131, 101}};

/// Seeded weights and tokens, which both the specification and `Gpt` can take.
template <class Weight>
struct Model : Sizes {
  static constexpr double eps = 1e-5;
  std::vector<Weight> wte, wpe, gf, bf;
  std::array<std::vector<Weight>, 16> stacked;
  Tokens tokens;

  explicit Model(Sizes sizes) : Sizes(sizes) {
    Draw draw(t);
    const size_t d = nh * dh;
    const std::array lengths{d,     d, d * d, d, d * d, d, d * d, d,
                             d * d, d, d,     d, d * f, f, f * d, d};
    for (size_t i = 0; i < 16; ++i) stacked[i] = draw.values<Weight>(layers * lengths[i], 0.5);
    wte = draw.values<Weight>(vocab * d);
    wpe = draw.values<Weight>(t * d);
    gf = draw.values<Weight>(d);
    bf = draw.values<Weight>(d);
    for (size_t i = 0; i < t; ++i) tokens.push_back(draw.word() % vocab);
  }

  /// `function` of the sixteen stacked arrays, each passed through `convert`.
  auto withStacked(auto convert, auto function) const {
    return std::apply([&](const auto&... arrays) { return function(convert(arrays)...); }, stacked);
  }

  ordered::GptWeights<Weight> views() const {
    ordered::GptWeights<Weight> weights{nh, eps, wte, wpe, {}, gf, bf};
    for (size_t l = 0; l < layers; ++l) {
      weights.layers.push_back(withStacked(
          [&](const auto& all) {
            return std::span(all).subspan(l * all.size() / layers, all.size() / layers);
          },
          [](auto... parts) { return ordered::LayerWeights<Weight>{parts...}; }));
    }
    return weights;
  }

  Array plainForward() const {
    return withStacked(widened<Weight>, [&](const auto&... w) {
      return forward({tokens.begin(), tokens.end()}, widened(wte), widened(wpe), w..., widened(gf),
                     widened(bf), layers, t, nh, dh, f, vocab, eps);
    });
  }

  Array plainSteps() const {
    Array cache, logits;
    withStacked(widened<Weight>, [&](const auto&... w) {
      for (const Index token : tokens) {
        cache = step(cache, widened(wte), widened(wpe), w..., token, layers, nh, dh, f, eps);
        logits = appendBlock(logits, scores(cache, widened(wte), widened(gf), widened(bf), layers,
                                            nh, dh, vocab, eps));
      }
    });
    return logits;
  }

  /// All logits, with the tokens given `chunk` at a time.
  template <class Real>
  std::vector<Real> fast(size_t chunk,
                         const typename ordered::Gpt<Real, Weight>::Rounding& round = {}) const {
    ordered::Gpt<Real, Weight> gpt(views(), round);
    std::vector<Real> logits;
    for (size_t first = 0; first < t; first += chunk) {
      gpt.append(std::span(tokens).subspan(first, std::min(chunk, t - first)));
      const auto rows = chunk == 1 ? gpt.lastLogits() : gpt.logits(first, gpt.length() - first);
      logits.insert(logits.end(), rows.begin(), rows.end());
    }
    return logits;
  }
};

TEST_CASE("A whole model's binary64 error is far below the f32 yardstick's, by MPFR", "[audit]") {
  const Model<float> model({4, 12, 3, 8, 96, 61});
  const exact::Values truth =
      exact::stored(model.t * model.vocab, exact::logits(model.views(), model.tokens));
  const auto rmsError = [&](const auto& logits) {
    const exact::Real squares = exact::total(
        logits.size(), [&](Index i) { return (logits[i] - truth(i)) * (logits[i] - truth(i)); });
    return std::sqrt(double(squares) / double(logits.size()));
  };
  const double oracle = rmsError(model.fast<double>(model.t));
  const double yardstick = rmsError(model.fast<float>(model.t));
  CAPTURE(oracle, yardstick, std::log2(oracle / yardstick));
  CHECK(oracle < 0x1p-20 * yardstick);
}

TEST_CASE("Vectorised exp, gelu and softmax have the plain ones' bits") {
  Draw draw(1);
  Array xs{0,      -0.0,   infinity, -infinity, notANumber, 5e-324, 1e308,  -1e308,
           709.78, 709.79, 709.8,    709.81,    -745.1,     -745.2, -745.21};
  for (const double scale : {1e-9, 1.0, 12.0, 750.0})
    xs = appendBlock(xs, draw.values(2000, scale));
  const auto expect = [](const Array& x, void (*fast)(std::span<double>), const Array& plain) {
    checkOnEveryMachine([&] {
      Array y = x;
      fast(y);
      return sameBits(y, plain);
    });
  };
  expect(xs, ordered::exp, build(xs.size(), [&](Index i) { return exp(xs[i]); }));
  expect(xs, ordered::sigmoid, build(xs.size(), [&](Index i) { return math::sigmoid(xs[i]); }));
  expect(xs, ordered::gelu, geluArray(xs));
  std::vector<Array> rows{
      {0, -0.0}, {-infinity, 1}, {-infinity}, {infinity, 1}, {9, notANumber, 1}};
  for (size_t length = 0; length < 20; ++length) rows.push_back(draw.values(length, 30));
  for (const Array& row : rows) expect(row, ordered::softmax, softmax(row));
}

TEST_CASE("In f32, vectorised exp is the plain one rounded, overflow included") {
  std::vector<float> xs = Draw(1).values<float>(2000, 110);
  xs.insert(xs.end(), {0x1.62e42ep6f, 0x1.62e43p6f, 710, float(infinity), float(notANumber)});
  const Array plain = build(xs.size(), [&](Index i) { return float(exp(xs[i])); });
  checkOnEveryMachine([&] {
    std::vector<float> y = xs;
    ordered::exp(std::span(y));
    return sameBits(y, plain);
  });
}

TEST_CASE("Fast attention with a past and shared key heads is the end of plain attention") {
  constexpr size_t t = 70, past = 3, heads = 4, kvHeads = 2, dim = 9, all = past + t,
                   d = heads * dim;
  Draw draw(2);
  const Array q = draw.values(all * d, 3), k = draw.values(all * kvHeads * dim),
              v = draw.values(k.size());
  const auto repeated = [&](const Array& x) {
    return build(all * d, [&](Index e) { return x[e / dim / (heads / kvHeads) * dim + e % dim]; });
  };
  const Array p = softmaxRows(maskedScores(q, repeated(k), all, heads, dim, 0.3), all, heads);
  const Array plain = causalMatMul(p, repeated(v), all, heads, dim);
  checkOnEveryMachine([&] {
    return sameBits(ordered::attention<double>(std::span(q).subspan(past * d), k, v,
                                               {t, past, heads, kvHeads, dim}, 0.3),
                    Array(plain.begin() + past * d, plain.end()));
  });
}

TEMPLATE_TEST_CASE("Cached steps and the fast model have the bits of forward", "", float, double) {
  for (const Sizes sizes : modelSizes) {
    const Model<TestType> model(sizes);
    const Array plain = model.plainForward();
    CAPTURE(sizes.t);
    REQUIRE(std::isfinite(plain.back()));
    CHECK(sameBits(model.plainSteps(), plain));
    for (const size_t chunk : {size_t{1}, size_t{5}, sizes.t}) {
      CAPTURE(chunk);
      checkOnEveryMachine([&] { return sameBits(model.template fast<double>(chunk), plain); });
    }
  }
}

TEST_CASE("A row never depends on a later token, even one that is NaN") {
  const Model<double> model(modelSizes.back());
  const Array before = model.plainForward();
  for (const size_t changed : {1, 30, 64, 66}) {
    Model<double> other = model;
    other.tokens[changed] = (other.tokens[changed] + 1) % other.vocab;
    other.wpe[changed * other.nh * other.dh] = notANumber;
    const size_t earlier = changed * model.vocab;
    for (const Array& after : {other.plainForward(), other.fast<double>(other.t)}) {
      CHECK(sameBits(firstRow(after, earlier), firstRow(before, earlier)));
      CHECK(std::isnan(after[earlier]));
    }
  }
}

TEST_CASE("The f32 yardstick") {
  const Model<float> model(modelSizes.back());
  const Array oracle = model.plainForward();
  const auto relativeError = [&](const std::vector<float>& got) {
    const auto rms = [&](auto x) {
      return std::sqrt(sum(oracle.size(), [&](Index i) { return x(i) * x(i); }));
    };
    return rms([&](Index i) { return got[i] - oracle[i]; }) /
           rms([&](Index i) { return oracle[i]; });
  };
  const std::vector<float> logits = model.fast<float>(model.t);

  SECTION("has the same bits everywhere, however the tokens are split") {
    checkOnEveryMachine([&] { return sameBits(model.fast<float>(7), logits); });
  }
  SECTION("errs as f32 does, and more with narrow multiplicands") {
    const auto toTf32 = [](std::span<float> xs) {
      for (float& x : xs) x = std::bit_cast<float>(std::bit_cast<std::uint32_t>(x) & ~0x1fffU);
    };
    CHECK(relativeError(logits) > 0x1p-24);
    CHECK(relativeError(logits) < 0x1p-18);
    CHECK(relativeError(model.fast<float>(model.t, toTf32)) > 0x1p-11);
  }
  SECTION("offers every multiplicand for rounding once") {
    std::atomic<size_t> offered = 0;
    CHECK(sameBits(model.fast<float>(model.t, [&](std::span<float> xs) { offered += xs.size(); }),
                   logits));
    const size_t t = model.t, d = model.nh * model.dh;
    const size_t linears = 4 * (t + d) * d + (t + model.f) * d + (t + d) * model.f;
    const size_t inAttention = 3 * t * d + model.nh * t * (t + 1) / 2;
    CHECK(offered == model.layers * (linears + inAttention) + (t + model.vocab) * d);
  }
}

TEST_CASE("The fast model refuses what does not fit, and is unharmed") {
  const Model<float> model(modelSizes[2]);
  using Gpt = ordered::Gpt<double, float>;
  Gpt gpt(model.views());
  CHECK_THROWS_AS(gpt.lastLogits(), std::out_of_range);
  CHECK_THROWS_WITH(gpt.append(Tokens{0, 13}), "token 13 is outside a vocabulary of 13");
  CHECK_THROWS_WITH(gpt.append(Tokens(8)), "8 tokens do not fit in a context of 7");
  gpt.append({});
  gpt.append(model.tokens);
  CHECK(sameBits(gpt.logits(), model.plainForward()));
  CHECK_THROWS_AS(gpt.logits(5, 3), std::out_of_range);

  auto weights = model.views();
  weights.layers[1].wk = weights.layers[1].wk.subspan(1);
  CHECK_THROWS_WITH(Gpt(weights), "the model's layer 1 has weights of the wrong length");
}

}  // namespace
}  // namespace ulpine::reference
