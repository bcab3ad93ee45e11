#include "conformance/model/runner.h"

#include <algorithm>
#include <set>

#include "conformance/data/errors.h"
#include "conformance/model/text/unicode.h"
#include "conformance/model/wrapped_device.h"
#include "kernels/vulkan/executor.h"
#include "kernels/vulkan/vulkan.h"
#include "testing.h"

namespace ulpine {
namespace {

struct WatchedDevice : WrappedDevice {
  BufferId allocate(std::uint64_t bytes, BufferOptions options) override {
    const BufferId buffer = WrappedDevice::allocate(bytes, options);
    if (options.constant) constants.insert(buffer);
    ++live;
    ++allocations;
    return buffer;
  }
  void release(BufferId buffer) override {
    --live;
    WrappedDevice::release(buffer);
  }
  void upload(const Region& to, const std::byte* from) override {
    uploaded += to.bytes;
    WrappedDevice::upload(to, from);
  }
  void download(const Region& from, std::byte* to) override {
    downloaded += from.bytes;
    WrappedDevice::download(from, to);
  }
  void run(const Call& call, std::span<const Region> operands) override {
    for (const Region& operand : operands) {
      misaligned += operand.offset % stated.alignment != 0;
      overlapping += &operand != &operands.back() && operand.buffer == operands.back().buffer;
    }
    if (call.op == "linear") variableWeights += !constants.contains(operands[1].buffer);
    WrappedDevice::run(call, operands);
  }
  void finish() override {
    ++finishes;
    WrappedDevice::finish();
  }

  std::set<BufferId> constants;
  std::size_t live = 0, allocations = 0, uploaded = 0, downloaded = 0, finishes = 0;
  std::size_t misaligned = 0, overlapping = 0, variableWeights = 0;
};

std::vector<double> logitsAfterSteps(Device& device) {
  Runner runner(device, seededModel(1), 8);
  runner.append(std::vector<Token>{5, 1030, 7});
  std::vector<double> logits = runner.logits(1, 2).values();
  for (const Token token : {9, 0, 5}) runner.append({&token, 1});
  std::ranges::copy(runner.logits(5, 1).values(), std::back_inserter(logits));
  return logits;
}

TEST_CASE("A decode step moves one token each way, allocates nothing and waits once") {
  WatchedDevice device;
  device.stated.alignment = 256;
  Runner runner(device, seededModel(1), 8);
  runner.append(std::vector<Token>{1, 2, 3});
  const Token token = runner.sample({});
  device.allocations = device.uploaded = device.downloaded = device.finishes = 0;

  runner.append({&token, 1});
  runner.sample({});
  CHECK(device.uploaded == sizeof token);
  CHECK(device.downloaded == sizeof token);
  CHECK(device.allocations == 0);
  CHECK(device.finishes == 1);
  CHECK(device.variableWeights == 0);
  CHECK(device.overlapping == 0);
}

TEST_CASE("On Vulkan, a decode step is one submission") {
  static ulpine_device* opened = nullptr;
  ulpine_backend backend = *kernels::vulkanBackend();
  backend.open = [](const ulpine_open_options* options, ulpine_device** device) {
    const ulpine_status status = kernels::vulkanBackend()->open(options, device);
    opened = *device;
    return status;
  };
  const auto device = openDevice(backend, "", 1);
  Runner runner(*device, seededModel(1), 8);
  runner.append(std::vector<Token>{1, 2, 3});
  Token token = runner.sample({});
  const std::uint64_t before = opened->stream().submissions();
  for (int step = 0; step < 3; ++step) {
    runner.append({&token, 1});
    token = runner.sample({});
  }
  CHECK(opened->stream().submissions() - before == 3);
}

TEST_CASE("An alignment that the model's rows miss is respected and changes no logit") {
  WatchedDevice lax, strict;
  strict.stated.alignment = 4096;
  CHECK(logitsAfterSteps(strict) == logitsAfterSteps(lax));
  CHECK(strict.misaligned == 0);
  CHECK(strict.allocations > lax.allocations);
  CHECK(strict.live == 0);
}

TEST_CASE("The runner refuses tokens and positions that it has no room for") {
  WrappedDevice device;
  Runner runner(device, seededModel(1), 3);
  CHECK_THROWS_AS(runner.append(std::vector<Token>{1, 2, 3, 4}), std::out_of_range);
  CHECK_THROWS_AS(runner.append(std::vector<Token>{1031}), std::out_of_range);
  runner.append(std::vector<Token>{1, 2});
  runner.append(std::vector<Token>{3});
  CHECK_THROWS_AS(runner.logits(1, 1), std::out_of_range);
}

TEST_CASE("A device that has no room for a weight is reported") {
  struct SmallDevice : WrappedDevice {
    BufferId allocate(std::uint64_t bytes, BufferOptions options) override {
      if (options.constant && room-- == 0) throw Unavailable("out of memory");
      return WrappedDevice::allocate(bytes, options);
    }
    int room = 0;
  } device;
  device.room = GENERATE(0, 2, 4);  // The embedding's, a norm's and a linear map's.
  Runner runner(device, seededModel(1), 3);
  CHECK_THROWS_AS(runner.append(std::vector<Token>{1}), Unavailable);
}

TEST_CASE("Text is held back until its character is whole") {
  TextStream text;
  CHECK(text.add("caf") == "caf");
  CHECK(text.add("\xc3").empty());
  CHECK(text.add("\xa9") == "é");
  CHECK(text.add("\xff!") == "\uFFFD!");
  CHECK(text.add("\xf0\x9f").empty());
  CHECK(text.finish() == "\uFFFD");
}

}  // namespace
}  // namespace ulpine
