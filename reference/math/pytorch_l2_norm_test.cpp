#include "reference/math/pytorch_l2_norm.h"

#include <algorithm>

#include "testing.h"

namespace ulpine::reference {
namespace {

TEST_CASE("PyTorch's f32 form adds in its own order") {
  // Beside a square of 2²⁴, squares of 1 are lost one at a time and kept four together.
  const auto keepsOnes = [](std::size_t cols, const std::vector<std::size_t>& ones) {
    std::vector<float> x(cols);
    x[0] = 4096;
    for (const std::size_t c : ones) x[c] = 1;
    return math::pytorchL2NormF32(x, cols, 0)[0] < 1;
  };
  CHECK_FALSE(keepsOnes(32, {1, 2, 3, 4}));         // Lanes join one by one,
  CHECK(keepsOnes(32, {1, 9, 17, 25}));             // each after its four streams.
  CHECK_FALSE(keepsOnes(1024, {32, 64, 96, 128}));  // A stream adds in order,
  CHECK(keepsOnes(1024, {512, 544, 576, 608}));     // but starts afresh after 16 terms.
  CHECK(keepsOnes(56, {1, 33, 41, 49}));            // Spare vectors join their lanes,
  CHECK_FALSE(keepsOnes(12, {8, 9, 10, 11}));       // and spare elements come last.
}

TEST_CASE("PyTorch's bf16 form rounds the root only in rows past the last whole 32") {
  // For eleven ones: 1/√11 rounds to 308/1024, but √11 rounds to 53/16 and 16/53 to 310/1024.
  const auto expectRoundedOnce = [](std::size_t rows, std::size_t repeats,
                                    std::size_t leadingRows) {
    constexpr std::size_t cols = 11;
    std::vector<float> expected(rows * cols, 310.0f / 1024);
    std::fill_n(expected.begin(), leadingRows * cols, 308.0f / 1024);
    CAPTURE(rows, repeats);
    CHECK(math::pytorchL2NormBf16(std::vector<float>(rows * cols, 1), cols, 1e-6f, repeats) ==
          expected);
  };
  expectRoundedOnce(31, 1, 0);
  expectRoundedOnce(70, 1, 64);
  expectRoundedOnce(16, 2, 16);
  expectRoundedOnce(13, 3, 11);
}

}  // namespace
}  // namespace ulpine::reference
