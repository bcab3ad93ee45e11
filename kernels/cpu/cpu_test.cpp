// What `ulpine check cpu` cannot see. The kernels' values are its business.
#include "kernels/cpu/cpu.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "testing.h"

namespace ulpine::kernels {
namespace {

using Floats = std::vector<float>;
using Halves = std::vector<std::uint16_t>;
using Sizes = std::vector<std::uint64_t>;
using Regions = std::vector<ulpine_region>;

const ulpine_backend& backend = *cpuBackend();

std::vector<std::string> selectors() {
  std::vector<std::string> found;
  const auto add = [](void* list, const ulpine_device_entry* entry) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(entry->selector);
  };
  backend.list_devices(add, &found);
  return found;
}

class Device {
 public:
  explicit Device(const std::string& selector = "", std::uint32_t threads = 0) {
    const ulpine_open_options options{sizeof options, threads, selector.c_str()};
    REQUIRE(backend.open(&options, &device) == ULPINE_OK);
  }
  Device(const Device&) = delete;
  ~Device() {
    for (ulpine_buffer* buffer : buffers) backend.free(device, buffer);
    backend.close(device);
  }

  template <class T>
  ulpine_region put(const std::vector<T>& values, std::uint32_t flags = 0) {
    ulpine_region region{nullptr, 0, values.size() * sizeof(T)};
    REQUIRE(backend.allocate(device, region.bytes, flags, &region.buffer) == ULPINE_OK);
    buffers.push_back(region.buffer);
    REQUIRE(backend.upload(device, &region, values.data()) == ULPINE_OK);
    return region;
  }

  ulpine_status run(const char* op, const Sizes& sizes, const Regions& operands,
                    const Floats& scalars = {}, const char* type = "f32") {
    const ulpine_call call{sizeof call,
                           std::uint32_t(sizes.size()),
                           std::uint32_t(scalars.size()),
                           std::uint32_t(operands.size()),
                           op,
                           type,
                           sizes.data(),
                           scalars.data(),
                           operands.data()};
    return backend.run(device, &call);
  }

  /// Runs an op whose last operand is an output of `count` elements, and returns that.
  template <class T = float>
  std::vector<T> result(const char* op, const Sizes& sizes, Regions inputs, std::size_t count,
                        const Floats& scalars = {}, const char* type = "f32") {
    std::vector<T> values(count);
    inputs.push_back(put(values));
    REQUIRE(run(op, sizes, inputs, scalars, type) == ULPINE_OK);
    REQUIRE(backend.download(device, &inputs.back(), values.data()) == ULPINE_OK);
    return values;
  }

  ulpine_device* device = nullptr;

 private:
  std::vector<ulpine_buffer*> buffers;
};

Floats noise(std::size_t count, unsigned seed) {
  std::minstd_rand random(seed);
  Floats values(count);
  for (float& value : values) value = float(random()) * 0x1p-30f - 1;
  return values;
}

/// A 16-bit format, from its definition.
struct Format {
  const char* name;
  int fractionBits, bias;

  double decode(std::uint16_t bits) const {
    const int exponent = (bits & 0x7FFF) >> fractionBits, fraction = bits % (1 << fractionBits);
    const double sign = bits >> 15 ? -1 : 1;
    if (exponent == 2 * bias + 1) return fraction == 0 ? sign * INFINITY : NAN;
    const int significand = exponent == 0 ? fraction : fraction + (1 << fractionBits);
    return sign * std::ldexp(significand, std::max(exponent, 1) - bias - fractionBits);
  }

  double round(double x) const {
    if (x == 0 || !std::isfinite(x)) return x;
    const double spacing = std::ldexp(1, std::max(std::ilogb(x), 1 - bias) - fractionBits);
    const double rounded = std::nearbyint(x / spacing) * spacing;
    return std::ilogb(rounded) > bias ? x * INFINITY : rounded;
  }
};

bool same(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

bool refused(ulpine_status status, const std::string& cause, ulpine_status as = ULPINE_INVALID) {
  UNSCOPED_INFO("status " << status << ": " << backend.last_error());
  return status == as && std::string(backend.last_error()).find(cause) != std::string::npos;
}

TEST_CASE("Every 16-bit pattern loads exactly, and products are stored to nearest, ties to even") {
  Halves patterns(65536);
  std::iota(patterns.begin(), patterns.end(), 0);
  for (const std::string& selector : selectors()) {
    Device device(selector);
    const ulpine_region x = device.put(patterns);
    for (const Format format : {Format{"f16", 10, 15}, Format{"bf16", 7, 127}}) {
      // 1.5 makes ties, among subnormals and at overflow too; its neighbours just miss them.
      for (const float s : {1.0f, 1.5f, 0x1.800002p0f, 0x1.7ffffep0f, 0.5f, -0x1.234p-9f, 1e30f}) {
        const Halves y =
            device.result<std::uint16_t>("scale", {65536}, {x}, 65536, {s}, format.name);
        const auto wrong = std::count_if(patterns.begin(), patterns.end(), [&](std::uint16_t bits) {
          return !same(format.decode(y[bits]), format.round(float(format.decode(bits)) * s));
        });
        CAPTURE(selector, format.name, s);
        CHECK(wrong == 0);
      }
    }
  }
}

TEST_CASE("Devices are opened by selector") {
  REQUIRE(selectors().back() == "scalar");
  const ulpine_open_options options{sizeof options, 0, "avx9"};
  ulpine_device* device = nullptr;
  CHECK(refused(backend.open(&options, &device), "there is no cpu:avx9"));
}

TEST_CASE("A bad call is refused with its cause") {
  Device device;
  const ulpine_region x = device.put(Floats(8)), y = device.put(Floats(8));
  const ulpine_region constant = device.put(Floats(8), ULPINE_BUFFER_CONSTANT);
  const ulpine_region three = device.put(std::vector<std::int32_t>{3});
  const std::uint64_t huge = std::uint64_t(1) << 32;

  CHECK(device.run("exp", {8}, {x, y}) == ULPINE_OK);
  CHECK(refused(device.run("fft", {8}, {x, y}), "no kernel for fft", ULPINE_UNSUPPORTED));
  CHECK(refused(device.run("exp", {8}, {x, y}, {}, "f8"), "no type f8", ULPINE_UNSUPPORTED));
  CHECK(refused(device.run("exp", {}, {x, y}), "expected 1 sizes, got 0"));
  CHECK(refused(device.run("exp", {8}, {x}), "expected 2 operands, got 1"));
  CHECK(refused(device.run("scale", {8}, {x, y}), "expected 1 scalars, got 0"));
  CHECK(refused(device.run("exp", {0}, {x, y}), "n must be at least 1"));
  CHECK(refused(device.run("exp", {9}, {x, y}), "expected 36 bytes of x, got 32"));
  CHECK(refused(device.run("exp", {8}, {x, {y.buffer, 4, 32}}), "past the end"));
  CHECK(refused(device.run("exp", {4}, {x, {y.buffer, 2, 16}}), "y is not aligned"));
  CHECK(refused(device.run("exp", {8}, {x, constant}), "y is written, but is constant"));
  CHECK(refused(device.run("softmax", {huge, huge}, {x, y}), "x is too large"));
  CHECK(refused(device.run("rope", {1, 1, 1, 3, 0}, {x, x, y}), "dim/2 must be a whole"));
  CHECK(refused(device.run("attention", {1, 0, 3, 2, 1}, {x, x, x, y}, {1}), "heads/kv_heads"));
  CHECK(refused(device.run("embed", {1, 3, 1}, {three, x, x, y}), "token 3 is not from 0 to 2"));
  CHECK(refused(device.run("cross_entropy", {1, 3}, {x, three, y}), "label 3"));
  CHECK(refused(device.run("rnnt_loss", {1, 2, 0, 2}, {x, {}, three, three, y, y}), "t_len 3"));

  ulpine_buffer* buffer = nullptr;
  CHECK(refused(backend.allocate(device.device, ~std::uint64_t(0), 0, &buffer), "out of memory",
                ULPINE_UNAVAILABLE));
}

TEST_CASE("Packed weights give the bits of plain ones, and follow an upload") {
  constexpr std::size_t m = 7, k = 300, n = 270;
  for (const std::string& selector : selectors()) {
    CAPTURE(selector);
    Device device(selector);
    const ulpine_region a = device.put(noise(m * k, 1));
    const ulpine_region plain = device.put(noise(k * n, 2));
    const ulpine_region constant = device.put(noise(k * n, 2), ULPINE_BUFFER_CONSTANT);
    const auto agree = [&](const char* op, const Sizes& sizes, std::size_t skipped = 0) {
      const auto product = [&](const ulpine_region& b) {
        return device.result(op, sizes, {a, {b.buffer, skipped, b.bytes - skipped}}, m * n);
      };
      return product(constant) == product(plain);
    };
    // One buffer, seen as four matrices.
    CHECK(agree("matmul", {m, k, n}));
    CHECK(agree("matmul_t", {m, k, n}));
    CHECK(agree("matmul", {m, k, n - 1}));
    CHECK(agree("matmul", {m, k, n - 1}, 4));
    CHECK(agree("matmul", {1, k, n}));

    const float changed = 5;
    for (const ulpine_region& weight : Regions{{plain.buffer, 40, 4}, {constant.buffer, 40, 4}}) {
      REQUIRE(backend.upload(device.device, &weight, &changed) == ULPINE_OK);
    }
    CHECK(agree("matmul", {m, k, n}));
  }
}

TEST_CASE("A row has the same bits alone as in a product of several blocks each way") {
  constexpr std::size_t m = 271, k = 1543, n = 70;
  for (const std::string& selector : selectors()) {
    CAPTURE(selector);
    Device device(selector);
    const ulpine_region a = device.put(noise(m * k, 1)), bias = device.put(noise(n, 3));
    const ulpine_region b = device.put(noise(k * n, 2), ULPINE_BUFFER_CONSTANT);
    const auto whole = device.result("linear", {m, k, n}, {a, b, bias}, m * n);
    std::remove_const_t<decltype(whole)> joined;
    for (std::size_t r = 0; r < m; ++r) {
      const ulpine_region row{a.buffer, r * k * sizeof(float), k * sizeof(float)};
      std::ranges::copy(device.result("linear", {1, k, n}, {row, b, bias}, n),
                        std::back_inserter(joined));
    }
    CHECK((joined == whole));
  }
}

TEST_CASE("One thread and many give the same bits") {
  for (const std::string& selector : selectors()) {
    const auto results = [&](std::uint32_t threads) {
      Device device(selector, threads);
      const ulpine_region a = device.put(noise(400000, 1)), b = device.put(noise(400000, 2));
      return std::vector{device.result("linear", {67, 300, 1031}, {a, b, a}, 67 * 1031),
                         device.result("linear", {1, 300, 1031}, {a, b, a}, 1031),
                         device.result("matmul_t", {1, 300, 1031}, {a, b}, 1031),
                         device.result("attention", {150, 9, 4, 2, 33}, {a, b, a}, 19800, {0.5f}),
                         device.result("attention", {1, 900, 9, 3, 33}, {a, b, a}, 297, {0.5f}),
                         device.result("gelu", {100003}, {a}, 100003),
                         device.result("softmax", {301, 513}, {a}, 301 * 513),
                         device.result("add_bias_bwd", {301, 1031}, {a}, 1031)};
    };
    CAPTURE(selector);
    CHECK((results(1) == results(0)));
  }
}

}  // namespace
}  // namespace ulpine::kernels
