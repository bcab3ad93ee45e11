// Faults planted in a wrapped CPU backend, each of which the model check must catch and name.
#include "conformance/model/check.h"

#include <algorithm>
#include <bit>

#include "conformance/data/errors.h"
#include "conformance/model/checkpoint/checkpoint.h"
#include "conformance/model/runner.h"
#include "conformance/model/wrapped_device.h"
#include "testing.h"

namespace ulpine {
namespace {

using Regions = std::span<const Region>;

/// Calls `instead` in place of the op `op`, with the number of such calls before it in the run.
class FaultyDevice : public WrappedDevice {
 public:
  using Fault = std::function<void(FaultyDevice&, const Call&, Regions, int earlier)>;
  FaultyDevice(std::string op, Fault instead) : op_(std::move(op)), instead_(std::move(instead)) {}

  Support supports(const Call& call) override {
    if (call.op == lacks) return {false, "no such kernel"};
    return WrappedDevice::supports(call);
  }
  void run(const Call& call, Regions operands) override {
    if (call.op == lacks) FAIL("an op was run that is not supported");
    if (call.op == "embed") earlier_ = 0;
    call.op == op_ ? instead_(*this, call, operands, earlier_++) : runHonestly(call, operands);
    busy = true;
  }
  void finish() override { busy = false; }

  void runHonestly(const Call& call, Regions operands) { WrappedDevice::run(call, operands); }
  void edit(const Region& region, const std::function<void(std::span<float>)>& change) {
    std::vector<float> values(region.bytes / sizeof(float));
    download(region, reinterpret_cast<std::byte*>(values.data()));
    change(values);
    upload(region, reinterpret_cast<const std::byte*>(values.data()));
  }

  std::string lacks;
  bool busy = false;  ///< Whether work has been enqueued since the last `finish`.

 private:
  std::string op_;
  Fault instead_;
  int earlier_ = 0;
};

struct Findings {
  Report report;

  const Result& operator[](const std::string& op) const {
    const auto found = std::ranges::find(report.results, op, &Result::op);
    REQUIRE(found != report.results.end());
    return *found;
  }
  std::string failed() const {
    std::string names;
    for (const Result& result : report.results) {
      if (result.verdict() == Verdict::fail) names += result.op + ' ';
    }
    return names;
  }
  Failure failure(const std::string& op) const { return (*this)[op].failure.value_or(Failure{}); }
};

auto plant(const std::string& op, const FaultyDevice::Fault& fault, const std::string& lacks = "") {
  const auto open = [=] {
    auto device = std::make_unique<FaultyDevice>(op, fault);
    device->lacks = lacks;
    return device;
  };
  return std::array{std::make_unique<DeviceUnderTest>(DeviceUnderTest{"planted", Harness(open)})};
}

Findings check(DevicesUnderTest duts, const std::string& profile = "") {
  Findings findings;
  checkModel(duts, "seeded", seededModel(1), {3, 1, 4, 1, 5, 9, 2, 6}, {},
             {.effort = Effort::quick, .profile = profile}, findings.report);
  return findings;
}

Findings check(const std::string& op, const FaultyDevice::Fault& fault) {
  return check(plant(op, fault));
}

bool contains(const std::string& text, const std::string& part) {
  UNSCOPED_INFO(text);
  return text.find(part) != std::string::npos;
}

/// Runs a product on truncated copies of its first operand, as a tensor core would.
void multiplyInTf32(FaultyDevice& device, const Call& call, Regions operands, int) {
  std::vector<float> original;
  device.edit(operands[0], [&](std::span<float> x) {
    original.assign(x.begin(), x.end());
    for (float& v : x) v = std::bit_cast<float>(std::bit_cast<std::uint32_t>(v) & ~0x1fffu);
  });
  device.runHonestly(call, operands);
  device.edit(operands[0], [&](std::span<float> x) { std::ranges::copy(original, x.begin()); });
}

TEST_CASE("An honest backend passes every op, the logits and sampling") {
  const Findings findings = check("", {});
  CHECK(findings.report.verdict() == Verdict::pass);
  CHECK(findings.report.results.size() == 10);
  CHECK(findings["linear"].cases == 3 * 3 * 6);  // Appends, layers, and maps in a layer.
  CHECK(findings["sampling"].cases == 3);
  CHECK(findings["logits"].ofBound > 0.05);
}

TEST_CASE("One wrong element in one layer is named, and no later op is blamed") {
  const float factor = GENERATE(1.01F, NAN);
  const Findings findings =
      check("gelu", [=](auto& device, auto& call, Regions operands, int layer) {
        device.runHonestly(call, operands);
        if (layer == 1) device.edit(operands[1], [=](std::span<float> y) { y[7] *= factor; });
      });
  CHECK(findings.failed() == "gelu logits ");
  CHECK(contains(findings.failure("gelu").smallestCase, "layer 1, MLP, tokens 0 to 13"));
  CHECK(findings.failure("gelu").fault.where == "y[7]");
  CHECK(contains(findings.failure("logits").cause, "gelu at layer 1"));
}

TEST_CASE("A fault that only a cached step meets is named with its token") {
  const Findings findings = check("attention", [](auto& device, Call call, Regions operands, int) {
    std::vector<Region> shorter(operands.begin(), operands.end());
    if (std::uint64_t& past = call.sizes[1]; past > 0) {  // The newest key is left out.
      for (const int i : {1, 2}) shorter[i].bytes = shorter[i].bytes / (past + 1) * past;
      --past;
    }
    device.runHonestly(call, shorter);
  });
  CHECK(findings.failed() == "attention logits ");
  CHECK(contains(findings.failure("attention").smallestCase, "layer 0, attention, token 14"));
  CHECK(contains(findings.failure("logits").smallestCase, "token 14, in a cached decode step"));
}

TEST_CASE("An op that writes nothing cannot pass on what was there") {
  const Findings findings = check("add", [](auto&, auto&, Regions, int) {});
  CHECK(contains(findings.failure("add").fault.what, "got NaN"));
}

TEST_CASE("tf32 multiplicands fail until the profile admits to them") {
  const Findings findings = check("linear", multiplyInTf32);
  CHECK(findings.failed() == "linear logits ");
  CHECK(contains(findings.failure("linear").smallestCase, "layer 0, query"));
  CHECK(check(plant("linear", multiplyInTf32), "multiplicands=tf32").report.verdict() ==
        Verdict::pass);
}

TEST_CASE("Sums that truncate fail until the profile admits to them") {
  const auto truncating = [](FaultyDevice& device, const Call& call, Regions operands, int) {
    const std::size_t m = call.sizes[0], k = call.sizes[1], n = call.sizes[2];
    std::array<std::vector<float>, 2> in;
    for (const int i : {0, 1})
      device.edit(operands[i], [&](auto x) { in[i].assign(x.begin(), x.end()); });
    device.edit(operands[2], [&](std::span<float> y) {
      for (std::size_t at = 0; at < m * n; ++at) {
        y[at] = 0;
        for (std::size_t j = 0; j < k; ++j) {
          const double sum = y[at] + double(in[0][at / n * k + j]) * in[1][at % n * k + j];
          y[at] = float(sum);
          if (y[at] > sum) y[at] = std::nextafter(y[at], -INFINITY);
        }
      }
    });
  };
  const Findings findings = check("matmul_t", truncating);
  CHECK(findings.failed() == "matmul_t logits ");
  CHECK(check(plant("matmul_t", truncating), "rounding=directed").failed().empty());

  // Where no op shows it alone, the logits gate names the profile.
  const Findings unwaited =
      check("matmul_t", [&](auto& device, auto& call, Regions operands, int n) {
        device.busy ? truncating(device, call, operands, n) : device.runHonestly(call, operands);
      });
  CHECK(unwaited.failed() == "logits ");
  CHECK(contains(unwaited.failure("logits").cause, "--profile rounding=directed would pass"));
}

TEST_CASE("A stray write far into the cache is seen by the logits gate alone") {
  const Findings findings = check("linear", [](auto& device, auto& call, Regions operands, int) {
    device.runHonestly(call, operands);
    const Region& y = operands.back();
    const std::size_t far = Runner::marginBytes + 4;
    if (y.offset > 2 * far)
      device.edit({y.buffer, y.offset - far, 4}, [](auto before) { before[0] = 9; });
  });
  CHECK(findings.failed() == "logits ");
  CHECK(contains(findings.failure("logits").smallestCase, "token 14"));
  CHECK(contains(findings.failure("logits").cause, "between ops"));
}

TEST_CASE("A missing barrier, which waiting after each op hides, is seen by the logits gate") {
  const Findings findings = check("gelu", [](auto& device, auto& call, Regions operands, int) {
    if (device.busy) device.edit(operands[0], [](std::span<float> x) { x.back() = 0; });
    device.runHonestly(call, operands);
  });
  CHECK(findings.failed() == "logits ");
}

TEST_CASE("A sampler that ignores the temperature fails as an op and end to end") {
  const Findings findings =
      check("sample_top_k", [](auto& device, Call call, Regions operands, int) {
        call.scalars[0] = 10;
        device.runHonestly(call, operands);
      });
  CHECK(findings.failed() == "sample_top_k sampling ");
}

TEST_CASE("A crash is laid at its op, and what did not run is not passed") {
  const Findings findings =
      check("gelu", [](auto&, auto&, Regions, int) { throw KernelFault("SIGSEGV"); });
  CHECK(findings.failed() == "gelu ");
  CHECK(findings["logits"].verdict() == Verdict::skipped);
  CHECK(findings.failure("gelu").fault.gate == Gate::behaviour);
  CHECK(contains(findings.failure("gelu").smallestCase, "layer 0"));
  CHECK(findings["matmul_t"].verdict() == Verdict::skipped);
  CHECK(findings["sampling"].verdict() == Verdict::skipped);
}

TEST_CASE("A crash that only the unwatched run meets fails the logits") {
  const Findings findings = check("gelu", [](auto& device, auto& call, Regions operands, int) {
    if (device.busy) throw KernelFault("device lost");
    device.runHonestly(call, operands);
  });
  CHECK(findings.failed() == "logits ");
  CHECK(findings.failure("logits").fault.what == "device lost");
}

TEST_CASE("The oracle stands in for an op that a backend lacks, and the report says so") {
  const std::string op = GENERATE("attention", "sample_top_k");
  const Findings findings = check(plant("", {}, op));
  CHECK(findings["logits"].verdict() == Verdict::pass);
  CHECK(std::ranges::count(findings.report.results, op, &Result::op) == 0);
  REQUIRE(findings.report.omissions.size() == 1);
  CHECK(contains(findings.report.omissions[0].what, op));
}

TEST_CASE("The seeded model raises no false alarm") {
  const std::uint64_t seed = GENERATE(range(1, 51));
  Findings findings;
  checkSeededModel(plant("", {}), {}, {.seed = seed}, findings.report);
  CHECK(findings.report.verdict() == Verdict::pass);
}

TEST_CASE("The seeded model is left out for a backend that has only some kernels") {
  Report report;
  checkSeededModel(plant("", {}, "gelu"), {}, {}, report);
  CHECK(report.results.empty());
  CHECK(report.omissions.empty());
}

TEST_CASE("On GPT-2, one product in tf32 is caught", "[.full]") {
  const Checkpoint gpt2 = loadCheckpoint("openai-community/gpt2", "The capital of France is");
  const auto oneOfAll = [](FaultyDevice& device, const Call& call, Regions operands, int earlier) {
    earlier == 5 * 6 + 4 ? multiplyInTf32(device, call, operands, 0)
                         : device.runHonestly(call, operands);
  };
  Findings findings;
  checkModel(plant("linear", oneOfAll), "gpt2", gpt2.model, gpt2.prompt, {}, {}, findings.report);
  CHECK(findings.failed() == "linear logits ");
  CHECK(contains(findings.failure("linear").smallestCase, "layer 5, MLP input"));
}

}  // namespace
}  // namespace ulpine
