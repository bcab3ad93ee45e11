// Kinds of fault that have shipped in real kernels, each on a small input that shows it.
#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "conformance/judge/check/trial.h"
#include "conformance/ops/catalogue.h"
#include "conformance/targets/devices/backend_device.h"
#include "kernels/cpu/cpu.h"
#include "kernels/vulkan/vulkan.h"
#include "testing.h"

namespace ulpine {
namespace {

using Values = std::vector<double>;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

/// One element of the op's last operand: its right value, and what faulty kernels give.
struct Answer {
  std::size_t index;
  double right;
  Values wrong;
  /// Half a unit of the last digit that `right` gives, relative.
  double tolerance = 2e-6;
};

struct Shipped {
  std::string kind;
  Call call;
  /// An input that is left out is all zeros.
  std::map<std::string, Values> inputs;
  std::vector<Answer> answers;

  Case asCase() const {
    Case made = caseOf(call);
    for (const auto& [name, values] : inputs) {
      REQUIRE(values.size() == made[name].size());
      made[name] = Tensor(made[name].type(), made[name].shape(), values);
    }
    return made;
  }
};

Call f32(std::string op, Sizes sizes, std::vector<float> scalars = {}) {
  return {std::move(op), Type::f32, std::move(sizes), std::move(scalars)};
}

/// `count` of `first`, then `more` of `second`.
Values runs(std::size_t count, double first, std::size_t more = 0, double second = 0) {
  Values values(count, first);
  values.resize(count + more, second);
  return values;
}

Values counting(std::size_t count) {
  Values values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

std::vector<Shipped> shipped() {
  return {
      {"a partial last vector loses terms",
       f32("matmul", {1, 9, 1}),
       {{"a", runs(9, 1)}, {"b", runs(9, 1)}},
       {{0, 9, {8}}}},
      {"built-in tanh overflows",
       f32("gelu", {2}),
       {{"x", {-13.24, 20.625}}},
       {{0, -0.0, {nan}}, {1, 20.625, {nan}}}},
      {"a clamp on one factor only",
       f32("silu", {1}),
       {{"x", {-100}}},
       {{0, -3.72e-42, {-1.5e-6}, 1.4e-3}}},
      {"0/0 in a rearranged derivative", f32("silu_bwd", {1}), {{"dy", {1}}}, {{0, 0.5, {nan}}}},
      {"a scalar ignored",
       f32("rms_norm", {1, 1}, {1e-5f}),
       {{"x", {1e-3}}, {"gain", {1}}},
       {{0, 0.301511, {1, 0.707107}}}},
      {"a scalar remembered from the call before",
       f32("rms_norm", {1, 1}, {1e-6f}),
       {{"x", {1e-3}}, {"gain", {1}}},
       {{0, 0.707107, {0.301511}}}},
      {"a half-precision accumulator",
       f32("matmul", {1, 2, 1}),
       {{"a", {256, 256}}, {"b", {128, 128}}},
       {{0, 65536, {infinity, 65504}}}},
      {"truncated multiplicands",
       f32("matmul", {1, 1, 1}),
       {{"a", {1 + 0x1p-10 - 0x1p-23}}, {"b", {1}}},
       {{0, 1.00097644, {1}, 5e-9}}},
      {"one-pass variance, which cancels to 0 or below",
       f32("layer_norm", {1, 4}, {1e-5f}),
       {{"x", {40000, 40001, 40002, 40003}}, {"gain", runs(4, 1)}},
       {{0, -1.341635, {-474.3, nan}},
        {1, -0.447212, {-158.1}},
        {2, 0.447212, {158.1}},
        {3, 1.341635, {474.3}}}},
      {"eps under the root, or added to the norm",
       f32("l2_norm", {1, 1}, {1e-8f}),
       {{"x", {3e-5}}},
       {{0, 1, {0.287348, 0.999667}}}},
      {"a fully masked block poisons a row",
       f32("softmax", {1, 32768}),
       {{"x", runs(32767, -infinity, 1, 0)}},
       {{0, 0, {nan}}, {32766, 0, {nan}}, {32767, 1, {nan}}}},
      {"the running maximum starts at 0",
       f32("attention", {1, 3, 1, 1, 1}, {1}),
       {{"q", {1}}, {"k", runs(4, -200)}, {"v", runs(4, 1)}},
       {{0, 1, {nan, 0}}}},
      {"the running maximum starts at a finite stand-in",
       f32("attention", {1, 3, 1, 1, 1}, {1}),
       {{"q", {1}}, {"k", runs(4, -2.45e5)}, {"v", runs(4, 1)}},
       {{0, 1, {nan, 0}}}},
      {"a skipped rescale",
       f32("attention", {1, 255, 1, 1, 1}, {1}),
       {{"q", {1}}, {"k", runs(128, 0, 128, 1)}, {"v", runs(128, 1, 128, 0)}},
       {{0, 0.268941, {0.5}}}},
      {"the future leaks",
       f32("attention", {16, 0, 1, 1, 1}, {1}),
       {{"v", counting(16)}},
       {{0, 0, {0.5, 7.5}}}},
      {"masked values leak as 0·NaN",
       f32("causal_matmul", {2, 1, 1}),
       {{"p", {1, nan, 0.5, 0.5}}, {"v", {3, 5}}},
       {{0, 3, {nan}}, {1, 4, {nan}}}},
      {"an assumed subgroup size",
       f32("softmax", {1, 1024}),
       {{"x", runs(1023, 0, 1, 100)}},
       {{1023, 1, {nan, infinity}}}},
      {"a missing barrier, or a racy +=",
       f32("matmul", {1, 50257, 1}),
       {{"a", runs(50257, 1)}, {"b", runs(50257, 1)}},
       {{0, 50257, {50256}}}},
      {"a sentinel index escapes",
       f32("argmax", {4}),
       {{"x", runs(4, -infinity)}},
       {{0, 0, {0xffffffff, 4}}}},
      {"a later tie wins", f32("argmax", {4}), {{"x", {2, 4, 3, 4}}}, {{0, 1, {3}}}},
      {"a large position, cut to 16 bits or overflowing f16",
       f32("rope", {1, 1, 1, 2, 131071}),
       {{"x", {1, 0}}, {"freqs", {1}}},
       {{0, -0.8179835, {0.192344, nan}}, {1, -0.5752417, {0.981328, nan}}}},
      {"a position rounded to bf16",
       f32("rope", {1, 1, 1, 2, 257}),
       {{"x", {1, 0}}, {"freqs", {1}}},
       {{0, 0.8193055, {-0.039791}}, {1, -0.5733572, {-0.999208}}}},
      {"a clamped exponent caps the loss",
       f32("cross_entropy", {1, 2}),
       {{"x", {0, -100}}, {"labels", {1}}},
       {{0, 100, {87.3365, infinity}}}},
      {"more than 65,535 workgroups on an axis",
       f32("softmax", {65536, 1}),
       {},
       {{0, 1, {0}}, {65535, 1, {0, nan}}}},
      {"the output is read before it is written",
       f32("matmul", {1, 1, 1}),
       {{"a", {1}}, {"b", {1}}},
       {{0, 1, {nan}}}},
      {"odd widths misalign later rows",
       f32("softmax", {2, 513}),
       {},
       {{513, 1.0 / 513, {1.0 / 512}}, {1025, 1.0 / 513, {0}}}},
  };
}

/// The operands after a call of a kernel that gives the oracle's values, rounded once.
std::vector<Tensor> perfectOutputs(const Case& testCase, const Expectation& expectation) {
  std::vector<Tensor> after = testCase.operands;
  const Expected& expected = expectation.back();
  for (std::size_t at = 0; at < expected.elements.size(); ++at) {
    after.back().set(at, expected.elements[at].value);
  }
  if (!expected.allowed.empty()) after.back().set(0, double(expected.allowed.front()));
  return after;
}

/// One device meets every input in turn, with each kind of rubbish in its outputs.
void checkBackend(const ulpine_backend& backend) {
  Harness harness([&] { return openDevice(backend, "", 0); });
  const Profile ieee;
  for (const Shipped& fault : shipped()) {
    INFO(fault.kind);
    const Case testCase = fault.asCase();
    const Expectation expectation = testCase.expect(ieee);
    std::vector<Tensor> first;
    for (unsigned poison = 0; poison < 4; ++poison) {
      const Trial trial = tryCase(harness, testCase, {.poison = poison}, ieee, expectation);
      REQUIRE(trial.outcome.kind == Outcome::Kind::returned);
      INFO((trial.failed() ? trial.measurement.fault->what : ""));
      CHECK(!trial.failed());
      if (first.empty()) first = trial.outcome.after;
      CHECK(sameBits(testCase, expectation, first, trial.outcome.after));
    }
  }
}

}  // namespace

TEST_CASE("The oracle gives the right value for each shipped fault") {
  for (const Shipped& fault : shipped()) {
    const Case testCase = fault.asCase();
    const Tensor output = perfectOutputs(testCase, testCase.expect({})).back();
    for (const auto& [index, right, wrong, tolerance] : fault.answers) {
      CAPTURE(fault.kind, index, right, output[index]);
      CHECK(std::abs(output[index] - right) <= tolerance * std::abs(right));
      CHECK(std::signbit(output[index]) == std::signbit(right));
    }
  }
}

TEST_CASE("The gates pass the right value and reject each shipped fault's") {
  const Profile profile = Profile().with(GENERATE("ieee", "vulkan"));
  for (const Shipped& fault : shipped()) {
    CAPTURE(fault.kind, profile.name());
    const Case testCase = fault.asCase();
    const Expectation expectation = testCase.expect(profile);
    const auto perfect = perfectOutputs(testCase, expectation);
    CHECK(!judge(testCase, expectation, perfect, profile).fault);
    for (const Answer& answer : fault.answers) {
      for (const double wrong : answer.wrong) {
        CAPTURE(answer.index, wrong);
        auto after = perfect;
        after.back().set(answer.index, wrong);
        CHECK(judge(testCase, expectation, after, profile).fault);
      }
    }
  }
}

TEST_CASE("The CPU backend has none of the shipped faults") {
  checkBackend(*kernels::cpuBackend());
}

TEST_CASE("The Vulkan backend has none of the shipped faults") {
  checkBackend(*kernels::vulkanBackend());
}

}  // namespace ulpine
