// The oracles of rows and tensors against their MPFR forms, and each backward oracle against the
// derivative of the forward form.
#include <bit>
#include <functional>

#include "reference/exact/logits.h"
#include "reference/exact/norms.h"
#include "reference/exact/products.h"
#include "reference/exact/rotation.h"
#include "reference/exact/transducer.h"
#include "reference/math/add_bias.h"
#include "reference/math/arithmetic.h"
#include "reference/math/cross_entropy.h"
#include "reference/math/l2_norm.h"
#include "reference/math/log_softmax.h"
#include "reference/math/rms_norm.h"
#include "reference/math/rnnt_loss.h"
#include "reference/math/rope.h"
#include "reference/testing/inputs.h"
#include "testing.h"

namespace ulpine::reference {
namespace {

using exact::Real, exact::Values, exact::stored, exact::total;
using Integers = std::vector<std::int32_t>;
constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();

Values reals(const Array& x) { return stored({x.begin(), x.end()}); }

/// The gradient of `f` at `x`.
Values gradient(const std::function<Real(const Values&)>& f, const Array& x) {
  return stored(x.size(), [&](Index moved) {
    const auto along = [&](const Real& value) {
      return f([&](Index i) { return i == moved ? value : x[i]; });
    };
    return exact::derivative(along, x[moved]);
  });
}

/// dx + the gradient of dy·f(x).
Values pullBack(const std::function<Values(const Values&)>& f, const Array& x, const Array& dy,
                const Array& dx = {}) {
  const Values slopes = gradient(
      [&](const Values& point) {
        const Values y = f(point);
        return total(dy.size(), [&](Index i) { return dy[i] * y(i); });
      },
      x);
  return stored(x.size(), [&](Index i) { return at(dx, i) + slopes(i); });
}

/// The largest error, in ULPs of the true value or, where terms cancel, of their size `floor`.
double worstError(const Array& got, const Values& truth, double floor = 0) {
  REQUIRE_FALSE(got.empty());
  double worst = 0;
  for (Index i = 0; i < got.size(); ++i) {
    const double scale = std::max(std::abs(double(truth(i))), floor);
    worst = std::max(worst, exact::ulpError(got[i], truth(i), scale));
  }
  return worst;
}

/// Whether `got` rounds to a value that is published with six or more decimals.
bool near(double got, double published) { return std::abs(got - published) < 1e-6; }

TEST_CASE("The arithmetic oracles keep what f32 would round away") {
  constexpr double x = 1 + 0x1p-23;
  CHECK(math::mul(x, x) == 1 + 0x1p-22 + 0x1p-46);
  CHECK(math::scale(x, 3) == 3 + 0x3p-23);
  CHECK(math::accum(x, 4) == 5 + 0x1p-23);
  CHECK(math::axpy(x, -x, 1 + 0x1p-22) == -0x1p-46);
}

TEST_CASE("add_bias and its gradient") {
  Draw draw(1);
  const Array x = draw.values(12), bias = draw.values(3), dy = draw.values(12),
              dbias = draw.values(3);
  const auto forward = [&](const Values& b) { return exact::addBias(reals(x), b, 3); };
  CHECK(worstError(math::addBias(x, bias), forward(reals(bias))) <= 0.5);
  CHECK(worstError(math::addBiasBwd(dy, dbias), pullBack(forward, bias, dy, dbias), 4) <= 2);
}

TEST_CASE("rope, rope_half and rope's gradient") {
  constexpr Index batch = 2, t = 3, heads = 2, dim = 6, count = batch * t * heads * dim;
  const Index offset = GENERATE(0, 131'072);
  Draw draw(2);
  const Array x = draw.values(count), dy = draw.values(count), dx = draw.values(count);
  const Array freqs{1, 0.31f, 1e-4f};
  const auto rotated = [&](const Values& v, bool halves) {
    return exact::rotate(v, reals(freqs), {t, heads, dim, offset},
                         halves ? exact::Pairing::halves : exact::Pairing::adjacent);
  };
  const math::RopeShape shape{t, heads, offset};
  CHECK(worstError(math::rope(x, freqs, shape), rotated(reals(x), false), 1) <= 4);
  CHECK(worstError(math::ropeHalf(x, freqs, shape), rotated(reals(x), true), 1) <= 4);
  CHECK(worstError(math::ropeBwd(dy, freqs, dx, shape),
                   pullBack([&](const Values& v) { return rotated(v, false); }, x, dy, dx),
                   1) <= 4);
}

TEST_CASE("The norms, and l2_norm's gradient on each side of eps") {
  constexpr Index cols = 5, count = 3 * cols;
  const double eps = GENERATE(1e-6, 4.0);
  Draw draw(3);
  const Array x = draw.values(count), dy = draw.values(count), gain = draw.values(cols);
  const auto l2Norm = [&](const Values& v) { return exact::l2Norm(v, cols, eps); };
  CHECK(worstError(math::l2Norm(x, cols, eps), l2Norm(reals(x))) <= 4);
  CHECK(worstError(math::l2NormRsqrt(x, cols, eps), exact::l2NormRsqrt(reals(x), cols, eps)) <= 4);
  CHECK(worstError(math::rmsNorm(x, gain, eps), exact::rmsNorm(reals(x), reals(gain), cols, eps)) <=
        4);
  CHECK(worstError(math::l2NormBwd(x, dy, cols, eps), pullBack(l2Norm, x, dy), 1) <= 4);
}

TEST_CASE("log_softmax, cross_entropy and its gradient keep relative accuracy") {
  constexpr Index cols = 4;
  const Array x{0.5, -1.25, 2, 2, 1000, 960, 955.5, 950, 3, 1, 4, 1, -100, -infinity, -99, -120};
  const Integers labels{3, 0, -1, 0};
  const auto loss = [&](const Values& v) { return exact::crossEntropy(v, labels, cols); };
  CHECK(worstError(math::logSoftmax(x, cols), exact::logSoftmax(reals(x), cols)) <= 4);
  CHECK(exact::ulpError(math::crossEntropy(x, labels, cols), loss(reals(x))) <= 4);
  // exp turns half an ULP of a log-probability below 32 into as many as 16.
  CHECK(worstError(math::crossEntropyBwd(x, labels, cols), gradient(loss, x)) <= 20);
}

/// The probability of one sequence's paths, each multiplied out by itself. A path is a word whose
/// set bits are its steps that emit a label; its last step is a blank.
Real sumOverAlignments(const Values& x, math::RnntShape shape, Index frames,
                       math::Integers labels) {
  const Index steps = frames + labels.size();
  const Values p = stored(shape.t * (shape.u + 1) * shape.vocab, exact::softmax(x, shape.vocab));
  return total(Index{1} << (steps - 1), [&](Index path) {
    if (Index(std::popcount(path)) != labels.size()) return Real(0);
    Real product = 1;
    for (Index step = 0, i = 0, j = 0; step < steps; ++step) {
      const Index row = (i * (shape.u + 1) + j) * shape.vocab;
      const bool emits = (path >> step & 1) != 0;
      product = product * p(row + (emits ? labels[j] : 0));
      ++(emits ? j : i);
    }
    return product;
  });
}

TEST_CASE("rnnt_loss is a sum over all alignments, and its gradient that sum's derivative") {
  constexpr Index t = 4, u = 3, vocab = 3, nodes = t * (u + 1), each = nodes * vocab;
  const Integers tLen{4, 1, 3, 1, 2}, uLen{3, 3, 0, 0, 2},
      labels{1, 2, 2, 2, 1, 1, -7, 0, 99, 0, 0, 0, 1, 1, -1};
  const Array x = Draw(4).values(tLen.size() * each, 3);
  const auto inside = [&](Index node) {
    return int(node % nodes / (u + 1)) < tLen[node / nodes] &&
           int(node % (u + 1)) <= uLen[node / nodes];
  };
  const Array poisoned =
      build(x.size(), [&](Index e) { return inside(e / vocab) ? x[e] : notANumber; });
  const math::RnntResult got = math::rnntLoss(poisoned, labels, tLen, uLen, {t, u, vocab});
  for (Index b = 0; b < tLen.size(); ++b) {
    CAPTURE(b);
    const auto own = [&](const Array& all) { return Array(&all[b * each], &all[b * each] + each); };
    const auto emitted = std::span(labels).subspan(b * u, uLen[b]);
    const auto loss = [&](const Values& v) {
      return -exact::log(sumOverAlignments(v, {t, u, vocab}, tLen[b], emitted));
    };
    const Values slopes = gradient(loss, own(x));
    // A path has at most 7 steps, and each rounds a logarithm about as large as the loss.
    CHECK(exact::ulpError(got.loss[b], loss(reals(own(x)))) <= 8);
    CHECK(worstError(own(got.dx), slopes, 1 + got.loss[b]) <= 8);
    // The MPFR form walks a lattice too, so it gets the same check.
    const auto form = exact::transduce(reals(own(poisoned)), u + 1, vocab, tLen[b], emitted);
    CHECK(std::abs(double(form.loss - loss(reals(own(x))))) < 0x1p-200);
    for (Index e = 0; e < each; ++e)
      CHECK(std::abs(double(form.gradient(e) - slopes(e))) < 0x1p-200);
  }
  for (Index node = 0; node < got.alpha.size(); ++node) {
    const double through = std::exp(got.alpha[node] + got.beta[node] + got.loss[node / nodes]);
    CHECK(std::abs(through - got.blankFlow[node] - got.labelFlow[node]) < 1e-14);
    CHECK((through > 0) == inside(node));
  }
  CHECK_THROWS_AS(math::rnntLoss(Array(4), Integers{0}, Integers{1}, Integers{1}, {1, 1, 2}),
                  std::out_of_range);
  CHECK_THROWS_AS(math::rnntLoss(Array(4), Integers{1}, Integers{2}, Integers{1}, {1, 1, 2}),
                  std::out_of_range);
}

TEST_CASE("The tensor oracles give the values that faulty kernels have missed") {
  CHECK(near(math::rmsNorm(Array{1e-3}, Array{1}, 1e-5)[0], 0.301511));
  CHECK(near(math::rmsNorm(Array{1e-3}, Array{1}, 1e-6)[0], 0.707107));
  CHECK(math::l2Norm(Array{3e-5}, 1, 1e-8)[0] == 1);
  CHECK(math::l2NormBwd(Array{0.3f}, Array{0.7f}, 1, 1e-8)[0] == 0);
  CHECK(math::crossEntropy(Array{0, -100}, Integers{1}, 2) == 100);
  const Array late = math::rope(Array{1, 0}, Array{1}, {1, 1, 131'071});
  const Array early = math::rope(Array{1, 0}, Array{1}, {1, 1, 257});
  CHECK((near(late[0], -0.8179835) && near(late[1], -0.5752417)));
  CHECK((near(early[0], 0.8193055) && near(early[1], -0.5733572)));
}

}  // namespace
}  // namespace ulpine::reference
