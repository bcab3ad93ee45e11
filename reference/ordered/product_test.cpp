#include "reference/ordered/product.h"

#include <Eigen/Core>
#include <type_traits>

#include "reference/spec/linear.h"
#include "reference/testing/inputs.h"
#include "reference/testing/machines.h"
#include "testing.h"

namespace ulpine::reference {
namespace {

using ordered::Matrix;
using ordered::Term;
using std::size_t;

struct Shape {
  size_t m, k, n;
};

/// Each side of the edges of vectors, tiles, blocks and a thread's share, then drawn ones.
std::vector<Shape> shapes() {
  std::vector<Shape> all{{1, 1, 1},     {3, 0, 5},      {0, 4, 5},      {4, 3, 0},    {1, 50257, 1},
                         {1, 7, 15},    {1, 9, 17},     {1, 301, 1409}, {2, 513, 97}, {129, 17, 49},
                         {259, 33, 47}, {9, 257, 385},  {128, 128, 1},  {8, 256, 96}, {7, 255, 95},
                         {1, 48, 53},   {14, 264, 801}, {265, 9, 9},    {11, 24, 50}};
  Draw draw(1);
  for (int i = 0; i < 20; ++i) {
    all.push_back({1 + draw.word() % 19, 1 + draw.word() % 40, 1 + draw.word() % 60});
  }
  return all;
}

/// A matrix's factors, dense and row-major.
template <class Y, class T>
std::vector<Y> factors(Matrix<T> x, Term term) {
  std::vector<Y> all;
  for (size_t e = 0; e < x.rows * x.columns; ++e) {
    const Y value = x(e / x.columns, e % x.columns);
    all.push_back(term == Term::product  ? value
                  : term == Term::square ? value * value
                                         : std::abs(value));
  }
  return all;
}

template <class Y, class A, class B>
std::vector<Y> plainProduct(Matrix<A> a, Matrix<B> b, Term term) {
  const std::vector<Y> left = factors<Y>(a, term), right = factors<Y>(b, term);
  const size_t k = a.columns, n = b.columns;
  if constexpr (std::is_same_v<Y, double>) {
    return matMul(left, right, a.rows, k, n);
  } else {
    std::vector<Y> y(a.rows * n);
    for (size_t e = 0; e < y.size(); ++e) {
      for (size_t i = 0; i < k; ++i) y[e] += left[e / n * k + i] * right[i * n + e % n];
    }
    return y;
  }
}

template <class Y, class A, class B>
void expectPlainBits(Matrix<A> a, Matrix<B> b, Term term) {
  constexpr Y untouched = 7;
  std::vector<Y> expected = plainProduct<Y>(a, b, term);
  expected.push_back(untouched);
  CAPTURE(a.rows, a.columns, b.columns, a.columnStride, b.columnStride, term, sizeof(A), sizeof(B),
          sizeof(Y));
  checkOnEveryMachine([&] {
    std::vector<Y> y(expected.size(), untouched);
    ordered::multiply(a, b, y.data(), term);
    return sameBits(y, expected);
  });
}

/// A view of `data` with a gap after each row or, transposed, after each column.
template <class T>
Matrix<T> view(const std::vector<T>& data, size_t rows, size_t columns, bool transposed) {
  return {data.data(), rows, columns, transposed ? 1 : columns + 1, transposed ? rows + 1 : 1};
}

template <class A, class B, class Y>
void expectPlainBitsAtEveryShape() {
  Draw draw(2);
  for (const auto [m, k, n] : shapes()) {
    const auto a = draw.values<A>((m + 1) * (k + 1));
    const auto b = draw.values<B>((k + 1) * (n + 1));
    for (const Term term : {Term::product, Term::magnitude, Term::square}) {
      expectPlainBits<Y>(view(a, m, k, false), view(b, k, n, false), term);
      expectPlainBits<Y>(view(a, m, k, draw.word() % 2), view(b, k, n, true), term);
    }
  }
}

TEST_CASE("The fast product has the plain one's bits on every instruction set and thread count") {
  expectPlainBitsAtEveryShape<double, double, double>();
  expectPlainBitsAtEveryShape<double, float, double>();
  expectPlainBitsAtEveryShape<float, float, double>();
  expectPlainBitsAtEveryShape<float, float, float>();
}

TEST_CASE("The fast product treats zeros, extremes, infinities and NaN as the plain one does") {
  using Limits = std::numeric_limits<float>;
  const std::vector<float> edges{
      0, -0.0f, -1, Limits::denorm_min(), Limits::max(), -Limits::infinity(), Limits::quiet_NaN()};
  std::vector<float> pairs;
  for (const float first : edges) {
    for (const float second : edges) pairs.insert(pairs.end(), {first, second});
  }
  const auto a = Matrix<float>::dense(pairs.data(), pairs.size() / 2, 2);
  for (const Term term : {Term::product, Term::magnitude, Term::square}) {
    expectPlainBits<double>(a, a.transposed(), term);
    expectPlainBits<float>(a, a.transposed(), term);
  }
}

TEST_CASE("Eigen's product lies within the binary64 bound of the ordered one") {
  using Dense = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  Draw draw(3);
  for (const auto [m, k, n] : shapes()) {
    const Array a = draw.values(m * k), b = draw.values(k * n);
    const auto left = Matrix<double>::dense(a.data(), m, k),
               right = Matrix<double>::dense(b.data(), k, n);
    Array y(m * n), magnitude(m * n);
    ordered::multiply(left, right, y.data());
    ordered::multiply(left, right, magnitude.data(), Term::magnitude);
    const Dense eigen = Dense::Map(a.data(), m, k) * Dense::Map(b.data(), k, n);
    // Each side is within γₖ·Σ|terms| of the true sum; one step more covers Σ|terms|'s own error.
    const double drift = double(k + 1) * 0x1p-53, gamma = drift / (1 - drift);
    size_t outside = 0;
    for (size_t e = 0; e < y.size(); ++e) {
      outside += !(std::abs(eigen.data()[e] - y[e]) <= 2 * gamma * magnitude[e]);
    }
    CAPTURE(m, k, n);
    CHECK(outside == 0);
  }
}

}  // namespace
}  // namespace ulpine::reference
