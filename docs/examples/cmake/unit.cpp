#define CATCH_CONFIG_MAIN
#include <catch2/catch.hpp>

#include <ulpine/catch2.h>
#include <ulpine/reference/spec/rows.h>

extern "C" void layer_norm_f32(const float* x, const float* gain, const float* bias, float* y,
                               std::size_t rows, std::size_t cols, float eps);

TEST_CASE("layer_norm") {
  const std::vector<float> x{1, 2, 4, 1000, 1001, 1003}, gain{1, 2, 3}, bias{0, 0, 1};
  const ulpine::ConformsTo conforms({"layer_norm", ulpine::Type::f32, {2, 3}, {1e-5f}}, x, gain,
                                    bias);
  std::vector<float> y(6);
  layer_norm_f32(x.data(), gain.data(), bias.data(), y.data(), 2, 3, 1e-5f);
  CHECK_THAT(y, conforms);

  y[2] *= 1.0001f;
  CHECK_THAT(y, !conforms);
}

TEST_CASE("The reference") { CHECK(ulpine::reference::softmax({7, 7}) == std::vector{0.5, 0.5}); }
