#include "testing.h"

#include <array>
#include <random>

#include "tools/package/catch2.h"

using namespace ulpine;

TEST_CASE("The matcher names the element that does not conform") {
  const std::array<float, 2> a{1, 2}, b{3, 4};
  const ConformsTo sum({"add", Type::f32, {2}}, a, b);
  CHECK_THAT((std::vector<float>{4, 6}), sum);
  CHECK_FALSE(sum.match(std::vector<float>{4, std::nanf("")}));
  CHECK(sum.describe().starts_with("conforms to add at n=2, but y[1] got NaN, expected 6"));
  CHECK_THROWS_AS(sum.match(std::vector<double>{4}), InputError);
  CHECK_THROWS_AS(sum.match(std::vector<float>{4}), InputError);
  CHECK_THROWS_AS(ConformsTo({"add", Type::f32, {2}}, a), InputError);
}

TEST_CASE("The matcher takes several outputs, 16-bit types and profiles") {
  const std::vector<std::uint16_t> two{0x4000}, one{0x3c00};
  const ConformsTo unit({"qk_l2_norm", Type::f16, {1, 1, 1, 1}, {1e-6f}}, two, two);
  CHECK_THAT(std::tie(one, one), unit);
  CHECK_THAT(std::tie(one, two), !unit);

  const std::vector<float> x{1.0001f}, narrowed{1};
  ConformsTo product({"matmul", Type::f32, {1, 1, 1}}, x, x);
  CHECK_THAT(narrowed, !product);
  CHECK_THAT(narrowed, product.under("multiplicands=tf32"));
}

TEST_CASE(
    "The matcher catches lost precision that the bound admits, and less on independent inputs") {
  constexpr std::size_t m = 64, n = 16, k = 1024;  // The smallest sample that the gate takes.
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat.
  const auto draw = [&](std::size_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = float(random() >> 8) * 0x1p-23f - 1;
    return values;
  };
  const std::vector<float> a = draw(m * k), b = draw(k * n);
  std::vector<float> honest(m * n), coarse(m * n), slightlyCoarse(m * n);
  for (std::size_t i = 0; i < m * n; ++i) {
    for (std::size_t j = 0; j < k; ++j) honest[i] += a[i / n * k + j] * b[j * n + i % n];
    // The bound, k 2^-24 times a sum of magnitudes near k/4, is 2^-6, and σ is about 2^-16.
    coarse[i] = std::round(honest[i] * 256) / 256;
    slightlyCoarse[i] = std::round(honest[i] * 8192) / 8192;
  }

  ConformsTo product({"matmul", Type::f32, {m, k, n}}, a, b);
  CHECK_FALSE(product.match(coarse));
  CHECK(product.describe().find("working") != std::string::npos);
  CHECK_THAT(slightlyCoarse, product);
  CHECK_THAT(honest, product.onIndependentInputs());
  CHECK_FALSE(product.match(slightlyCoarse));
  CHECK(product.describe().find("all errors average") != std::string::npos);
}
