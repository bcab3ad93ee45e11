// The transducer's oracles against a sum over every alignment.
#include "reference/math/rnnt_loss.h"

#include <bit>
#include <functional>

#include "reference/exact/transducer.h"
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

/// The largest error, in ULPs of the true value or, where terms cancel, of their size `floor`.
double worstError(const Array& got, const Values& truth, double floor) {
  REQUIRE_FALSE(got.empty());
  double worst = 0;
  for (Index i = 0; i < got.size(); ++i) {
    const double scale = std::max(std::abs(double(truth(i))), floor);
    worst = std::max(worst, exact::ulpError(got[i], truth(i), scale));
  }
  return worst;
}

/// The probability of one sequence's paths, each multiplied out by itself. A path is a word whose
/// set bits are its steps that emit a label; its last step is a blank.
Real sumOverAlignments(const Values& x, math::RnntShape shape, Index frames,
                       math::Integers labels) {
  const Index steps = frames + labels.size();
  const Values p = stored(shape.t * (shape.u + 1) * shape.vocab, [&](Index e) {
    const Values row = exact::slice(x, e - e % shape.vocab);
    return exact::exp(x(e)) / total(shape.vocab, [&](Index c) { return exact::exp(row(c)); });
  });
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

}  // namespace
}  // namespace ulpine::reference
