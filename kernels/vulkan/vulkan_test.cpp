// What the judge cannot see from outside: refusals, split bindings and the command stream.
// Whether results are right is for `ulpine check vulkan` to say; see check_test.py.
#include <spirv/unified1/spirv.h>

#include <bit>
#include <cstring>
#include <numeric>
#include <set>

#include "kernels/vulkan/executor.h"
#include "kernels/vulkan/shaders.h"
#include "kernels/vulkan/test_bench.h"

namespace ulpine::kernels::vulkan {
namespace {

Words repeated(size_t count, float value) {
  Words words(count, std::bit_cast<uint32_t>(value));
  return words;
}

/// Scattered f32 integers from -8 to 8, whose sums are exact however they are cut.
Words integers(size_t count) {
  Words words(count);
  for (size_t i = 0; i < count; ++i) {
    words[i] = std::bit_cast<uint32_t>(float((i + count) * 2654435761 % 1000003 % 17) - 8);
  }
  return words;
}

/// Scattered indices from `low` to `high`.
Words indices(size_t count, uint32_t low, uint32_t high) {
  Words words(count);
  for (size_t i = 0; i < count; ++i) words[i] = low + i * 7919 % (high - low + 1);
  return words;
}

std::vector<Words> outcome(Bench& bench, Call call, const std::vector<Words>& tensors,
                           uint64_t offset) {
  for (const Words& tensor : tensors) call.operands.push_back(bench.put(tensor, offset));
  const ulpine_status status = bench.run(call);
  INFO(backend.last_error());
  REQUIRE(status == ULPINE_OK);
  std::vector<Words> after;
  after.reserve(tensors.size());
  for (const ulpine_region& region : call.operands) after.push_back(bench.get(region));
  return after;
}

using Halves = std::vector<uint16_t>;

/// The output of an elementwise op on an even number of 16-bit elements.
Halves mapped(Bench& bench, Call call, const std::vector<Halves>& inputs) {
  Halves result(inputs[0].size());
  std::vector<Words> tensors(inputs.size() + 1, Words(result.size() / 2));
  for (size_t i = 0; i < inputs.size(); ++i) {
    std::memcpy(tensors[i].data(), inputs[i].data(), 2 * result.size());
  }
  call.sizes = {result.size()};
  std::memcpy(result.data(), outcome(bench, call, tensors, 2).back().data(), 2 * result.size());
  return result;
}

/// `pattern` of each number in [first, end), with either sign.
Halves patterns(int first, int end, auto pattern) {
  Halves all;
  for (const int sign : {0, 0x8000}) {
    for (int i = first; i < end; ++i) all.push_back(sign | pattern(i));
  }
  return all;
}

std::set<uint32_t> operandsOf(const Words& spirv, SpvOp opcode, size_t position) {
  std::set<uint32_t> found;
  for (size_t i = 5; i < spirv.size(); i += spirv[i] >> SpvWordCountShift) {
    if ((spirv[i] & SpvOpCodeMask) == opcode) found.insert(spirv[i + position]);
  }
  return found;
}

}  // namespace

TEST_CASE("A device with small limits gives the same bits, at any offset") {
  Bench whole;
  Bench cut({{"ULPINE_VULKAN_BINDING_BYTES", "4096"}, {"ULPINE_VULKAN_GROUPS_PER_AXIS", "3"}});
  const auto agree = [&](const Call& call, const std::vector<Words>& tensors) {
    CAPTURE(call.op, call.sizes);
    const auto expected = outcome(whole, call, tensors, 0);
    CHECK((expected != tensors));
    CHECK((outcome(cut, call, tensors, 252) == expected));
  };
  const auto v = integers;

  agree({"add", {5003}}, {v(5003), v(5003), v(5003)});
  agree({"layer_norm", {41, 97}, {1e-5F}}, {v(41 * 97), v(97), v(97), v(41 * 97)});
  for (const uint64_t m : {1, 70}) {
    agree({"linear", {m, 37, 131}}, {v(m * 37), v(37 * 131), v(131), v(m * 131)});
    agree({"matmul_t", {m, 37, 131}}, {v(m * 37), v(131 * 37), v(m * 131)});
  }
  agree({"embed", {50, 211, 31}}, {indices(50, 0, 210), v(211 * 31), v(50 * 31), v(50 * 31)});
  agree({"masked_scores", {41, 3, 5}, {0.5}}, {v(615), v(615), v(41 * 3 * 41)});
  agree({"causal_softmax", {41, 3}}, {v(41 * 3 * 41), v(41 * 3 * 41)});
  agree({"causal_matmul", {41, 3, 5}}, {v(41 * 3 * 41), v(615), v(615)});
  agree({"attention", {41, 9, 6, 2, 5}, {0.1F}}, {v(41 * 30), v(500), v(500), v(41 * 30)});
  agree({"add_bias", {41, 97}}, {v(41 * 97), v(97), v(41 * 97)});
  agree({"add_bias_bwd", {41, 97}}, {v(41 * 97), v(97)});
  agree({"rope", {3, 37, 3, 6, 1000}}, {v(1998), repeated(3, 0.3F), v(1998)});
  agree({"cross_entropy", {41, 97}}, {v(41 * 97), indices(41, 0, 96), v(1)});
  agree({"rnnt_loss", {13, 5, 3, 7}},
        {v(1820), indices(39, 1, 6), indices(13, 1, 5), indices(13, 0, 3), v(13), v(1820)});
}

TEST_CASE("Attention is one dispatch, and carries its sums between more where the keys need them") {
  const auto dispatches = [](const std::vector<Size>& sizes) {
    return planOf("attention", sizes, Storage::f32, {1 << 30, 8, 1 << 30}).dispatches().size();
  };
  CHECK(dispatches({1024, 0, 12, 12, 64}) == 1);
  CHECK(dispatches({1, 131071, 32, 8, 128}) == 1);

  // With equal scores, y is the mean of v. Only the last key has a value, so a loop must reach it.
  const Size keys = 1 << 21;
  REQUIRE(dispatches({1, keys - 1, 1, 1, 1}) == 2);
  Bench bench;
  Words v = repeated(keys, 0);
  v.back() = std::bit_cast<uint32_t>(float(keys));
  const std::vector tensors{repeated(1, 0), repeated(keys, 0), v, repeated(1, 7)};
  CHECK(outcome(bench, {"attention", {1, keys - 1, 1, 1, 1}, {1}}, tensors, 0)[3] ==
        repeated(1, 1));
}

TEST_CASE("Every tiling of a product gives the exact sums") {
  Bench cpu(Environment{{"ULPINE_VULKAN_TUNING", "cpu"}});
  Bench gpu(Environment{{"ULPINE_VULKAN_TUNING", "gpu"}});
  const auto value = [](uint32_t word) { return std::bit_cast<float>(word); };
  // A CPU's strips; a GPU's small one, alone and in spans; and its large one in spans.
  const std::vector<std::vector<uint64_t>> shapes{
      {131, 19, 773}, {37, 61, 70}, {9, 203, 67}, {65, 2053, 897}};
  for (const std::vector<uint64_t>& sizes : shapes) {
    CAPTURE(sizes);
    const uint64_t m = sizes[0], k = sizes[1], n = sizes[2];
    const Words a = integers(m * k), b = integers(k * n), bias = integers(n);
    Bench& bench = m > 128 ? cpu : gpu;
    const Words y = outcome(bench, {"linear", sizes}, {a, b, bias, Words(m * n)}, 4)[3];
    size_t wrong = 0;
    for (uint64_t i = 0; i < m * n; ++i) {
      float sum = value(bias[i % n]);
      for (uint64_t p = 0; p < k; ++p) sum += value(a[i / n * k + p]) * value(b[p * n + i % n]);
      wrong += sum != value(y[i]);
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("16-bit stores break ties to even, overflow to infinity and keep f16's subnormals") {
  Bench bench;
  const auto same = [](int bits) { return bits; };
  for (const auto& [type, infinity] : {std::pair{"f16", 0x7c00}, std::pair{"bf16", 0x7f80}}) {
    const int fractionBits = std::countr_zero(unsigned(infinity));
    const int first = (fractionBits + 2) << fractionBits;
    const Halves halfUlps = patterns(first, infinity, [&](int bits) {
      return ((bits >> fractionBits) - fractionBits - 1) << fractionBits;
    });
    CHECK(
        (mapped(bench, {.op = "add", .type = type}, {patterns(first, infinity, same), halfUlps}) ==
         patterns(first, infinity, [](int bits) { return bits + bits % 2; })));
  }
  const auto scaled = [&](float factor, const Halves& x) {
    return mapped(bench, {.op = "scale", .scalars = {factor}, .type = "f16"}, {x});
  };
  CHECK((scaled(1, patterns(0, 0x7c01, same)) == patterns(0, 0x7c01, same)));
  CHECK((scaled(0.5, patterns(0, 0x800, same)) ==
         patterns(0, 0x800, [](int bits) { return bits / 2 + (bits % 4 == 3); })));
  CHECK(scaled(1e30F, {1, 0xfbff, 0x7c01, 0}) == Halves{0x7c00, 0xfc00, 0x7e00, 0});
}

TEST_CASE("The longest row that is accepted is finished") {
  Bench bench;
  const uint64_t cols = loopBudget / 3 * groupSize;
  CHECK(bench.supports({"softmax", {1, cols + 1}}) == ULPINE_UNSUPPORTED);
  CHECK(errorMentions("too long"));
  const Words zeros = repeated(cols, 0);
  CHECK((outcome(bench, {"softmax", {1, cols}}, {zeros, zeros}, 0)[1] ==
         repeated(cols, 1.0F / cols)));
}

TEST_CASE("Many runs take effect in order, in one submission") {
  Bench bench;
  const ulpine_region one = bench.put(repeated(300, 1));
  const ulpine_region sums[] = {bench.put(repeated(300, 0)), bench.put(repeated(300, 0))};
  for (int i = 0; i < 1000; ++i) {
    REQUIRE(bench.run({"add", {300}, {}, {sums[i % 2], one, sums[1 - i % 2]}}) == ULPINE_OK);
  }
  CHECK(bench.device->stream().submissions() == 0);
  CHECK(bench.get(sums[0]) == repeated(300, 1000));
  CHECK(bench.device->stream().submissions() == 1);
}

TEST_CASE("A buffer may be freed, and its memory reused, while a run on it is pending") {
  Bench bench;
  const ulpine_region y = bench.put(repeated(64, 0)), x = bench.put(repeated(64, 3));
  const uint64_t place = rangeOf(x).offset;
  REQUIRE(bench.run({"add", {64}, {}, {x, x, y}}) == ULPINE_OK);
  backend.free(bench.device, x.buffer);
  bench.buffers.pop_back();
  CHECK(rangeOf(bench.put(repeated(64, 100))).offset == place);
  CHECK(bench.get(y) == repeated(64, 6));
}

TEST_CASE("Thousands of buffers share one allocation without overlapping") {
  Bench bench;
  std::vector<ulpine_region> regions(4200);
  for (uint32_t i = 0; i < regions.size(); ++i) regions[i] = bench.put(Words(1 + i % 70, i));
  CHECK(rangeOf(regions.front()).block == rangeOf(regions.back()).block);
  for (uint32_t i = 0; i < regions.size(); i += 31) {
    REQUIRE(bench.get(regions[i]) == Words(1 + i % 70, i));
  }
}

TEST_CASE("A copy larger than the staging buffer comes back whole") {
  Bench bench;
  Words words(5'000'011);
  std::iota(words.begin(), words.end(), 0);
  CHECK((bench.get(bench.put(words, 3)) == words));
}

TEST_CASE("A bad call is refused with its cause, and changes nothing") {
  Bench bench;
  const ulpine_region x = bench.put(repeated(8, 1)), y = bench.put(repeated(8, 7));
  const auto refuses = [&](const Call& call, ulpine_status status, const char* cause) {
    CAPTURE(cause);
    CHECK(bench.run(call) == status);
    CHECK(errorMentions(cause));
  };
  refuses({"expo", {8}, {}, {x, y}}, ULPINE_UNSUPPORTED, "expo");
  refuses({"exp", {8}, {}, {x, y}, "f64"}, ULPINE_UNSUPPORTED, "f64");
  refuses({"exp", {8, 1}, {}, {x, y}}, ULPINE_INVALID, "1 sizes, not 2");
  refuses({"exp", {8}, {1}, {x, y}}, ULPINE_INVALID, "0 scalars, not 1");
  refuses({"exp", {8}, {}, {y}}, ULPINE_INVALID, "2 operands, not 1");
  refuses({"exp", {9}, {}, {x, y}}, ULPINE_INVALID, "36 bytes in operand 0, not 32");
  refuses({"exp", {0}, {}, {x, y}}, ULPINE_INVALID, "at least 1");
  refuses({"exp", {8}, {}, {x, {y.buffer, 4, 32}}}, ULPINE_INVALID, "pass the end");
  refuses({"exp", {8}, {}, {x, {y.buffer, UINT64_MAX - 3, 32}}}, ULPINE_INVALID, "pass the end");
  refuses({"exp", {8}, {}, {x, {nullptr, 0, 32}}}, ULPINE_INVALID, "no buffer");
  refuses({"exp", {1}, {}, {{x.buffer, 0, 4}, {y.buffer, 2, 4}}}, ULPINE_INVALID, "multiple");
  refuses({"attention", {1, 0, 3, 2, 1}, {1}}, ULPINE_INVALID, "divide");
  CHECK(bench.get(y) == repeated(8, 7));

  ulpine_buffer* buffer = nullptr;
  CHECK(backend.allocate(bench.device, 0, 0, &buffer) == ULPINE_INVALID);
  CHECK(backend.allocate(bench.device, UINT64_MAX, 0, &buffer) == ULPINE_UNAVAILABLE);
}

TEST_CASE("supports accepts GPT-2's largest shapes, and refuses what cannot be done") {
  const Bench bench(Environment{{"ULPINE_VULKAN_BINDING_BYTES", "134217728"}});
  CHECK(bench.supports({"matmul_t"}) == ULPINE_OK);
  CHECK(bench.supports({"matmul_t", {1024, 768, 50257}}) == ULPINE_OK);
  CHECK(bench.supports({"embed", {1024, 50257, 768}}) == ULPINE_OK);
  CHECK(bench.supports({"softmax", {1024, 50257}}) == ULPINE_OK);

  CHECK(bench.supports({"attention", {1, 65536, 12, 12, 64}}) == ULPINE_OK);

  CHECK(bench.supports({"softmax", {1, 1 << 26}}) == ULPINE_UNSUPPORTED);
  CHECK(errorMentions("one binding"));
  CHECK(bench.supports({"attention", {1 << 30, 0, 1 << 30, 1, 1 << 30}}) == ULPINE_UNSUPPORTED);
  CHECK(bench.supports({"exp", {UINT64_MAX}}) == ULPINE_UNSUPPORTED);
}

TEST_CASE("Opening says what is missing or wrong") {
  ulpine_device* device = nullptr;
  CHECK(openWith({}, "99", &device) == ULPINE_INVALID);
  CHECK(errorMentions("'99': 0 is "));
  CHECK(openWith({{"ULPINE_VULKAN_BINDING_BYTES", "1 MiB"}}, "0", &device) == ULPINE_INVALID);
  CHECK(errorMentions("ULPINE_VULKAN_BINDING_BYTES"));
  CHECK(openWith({{"VK_DRIVER_FILES", "absent.json"}}, "", &device) == ULPINE_UNAVAILABLE);
  CHECK(errorMentions("mesa-vulkan-drivers"));
}

TEST_CASE("A shader asks for nothing optional but 16-bit storage and the float controls offered") {
  REQUIRE(!embeddedShaders().empty());
  for (const Shader& shader : embeddedShaders()) {
    if (shader.name == std::string("gemm_cooperative")) continue;  // It runs only on request.
    for (const FloatControls offered : {FloatControls{true, false}, FloatControls{false, true}}) {
      CAPTURE(shader.name, shader.storageBits);
      const Words spirv = spirvFor(shader.name, shader.storageBits, offered);
      std::set<uint32_t> capabilities{SpvCapabilityShader}, modes{SpvExecutionModeLocalSize};
      if (shader.storageBits == 16) capabilities.insert(SpvCapabilityStorageBuffer16BitAccess);
      capabilities.insert(offered.roundsToNearest ? SpvCapabilityRoundingModeRTE
                                                  : SpvCapabilitySignedZeroInfNanPreserve);
      modes.insert(offered.roundsToNearest ? SpvExecutionModeRoundingModeRTE
                                           : SpvExecutionModeSignedZeroInfNanPreserve);
      CHECK(operandsOf(spirv, SpvOpCapability, 1) == capabilities);
      CHECK(operandsOf(spirv, SpvOpExecutionMode, 2) == modes);
    }
  }
}

}  // namespace ulpine::kernels::vulkan
