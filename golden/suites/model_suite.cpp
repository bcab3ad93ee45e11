#include "golden/suites/model_suite.h"

#include <fmt/core.h>
#include <algorithm>

#include "conformance/data/errors.h"
#include "conformance/model/audit/audit.h"

namespace ulpine {
namespace {

/// Buffers and no kernels: the oracle stands in for every op.
class Memory final : public Device {
 public:
  const DeviceInfo& info() const override { return info_; }
  Support supports(const Call& /*call*/) override { return {false, "it is only memory"}; }
  BufferId allocate(std::uint64_t bytes, BufferOptions /*options*/) override {
    buffers_.emplace_back(bytes);
    return BufferId(buffers_.size() - 1);
  }
  void release(BufferId buffer) override { buffers_[buffer].clear(); }
  void upload(const Region& to, const std::byte* from) override {
    std::copy_n(from, to.bytes, &buffers_[to.buffer].at(to.offset));
  }
  void download(const Region& from, std::byte* to) override {
    std::copy_n(&buffers_[from.buffer].at(from.offset), from.bytes, to);
  }
  void run(const Call& call, std::span<const Region> /*operands*/) override {
    throw Unavailable(supports(call).reason);
  }
  void finish() override {}

 private:
  DeviceInfo info_;
  std::vector<std::vector<std::byte>> buffers_;
};

Safetensors wholeModel(const Baseline& baseline, std::size_t promptLength) {
  const auto tokensOf = [&](Stretch stretch) {
    Tensor tensor(Type::u32, {stretch.count});
    std::ranges::copy(baseline.tokens(stretch), tensor.edit<Token>().begin());
    return tensor;
  };
  const std::size_t length = baseline.length(), vocabulary = baseline.model().sizes.vocabulary;
  Tensor logits(Type::f64, {length, vocabulary});
  for (std::size_t at = 0; at < length; ++at)
    std::ranges::copy(baseline.logits(at), &logits.edit<double>()[at * vocabulary]);
  return {{{"tokens", tokensOf({0, length})},
           {"logits", logits},
           {"sampled", tokensOf({promptLength, length - promptLength})}},
          {{"top_k", std::to_string(Sampling().topK)},
           {"temperature", fmt::format("{}", Sampling().temperature)}}};
}

}  // namespace

Suite writeModelSuite(const std::filesystem::path& folder, const Checkpoint& checkpoint,
                      const Contents& contents) {
  for (const Op* op : contents.selection.ops) {
    if (std::ranges::count(Runner::ops, op->name) == 0)
      throw InputError(fmt::format("the model does not use {}", op->name));
  }
  SuiteWriter writer(folder,
                     {.name = contents.name,
                      .seed = contents.seed,
                      .profile = contents.profile,
                      .revision = checkpoint.revision},
                     true);
  const Baseline baseline(checkpoint.model, checkpoint.prompt, 4, contents.seed);
  const Safetensors whole = wholeModel(baseline, checkpoint.prompt.size());
  // Room for the logits, and for naming each call that is left out.
  const double reserved = double(whole.tensors.at("logits").bytes().size()) +
                          8.0 * double(baseline.length()) +
                          2048.0 * double(baseline.model().sizes.layers + 2);
  if (reserved > contents.maxBytes)
    throw InputError(fmt::format("the logits alone need --max-bytes {:.0f}", reserved));
  writer.addFile("expected/model.safetensors", whole);

  Memory memory;
  Runner runner(memory, baseline.model(), baseline.length());
  double room = contents.maxBytes - reserved;
  std::size_t count = 0;
  runner.restart([&](const Launch& launch) {
    Case testCase = fetchInputs(memory, runner, launch);
    standIn(memory, testCase, launch);
    const std::string id = fmt::format("model-{:04}-{}", count++, launch.call.op);
    const auto& ops = contents.selection.ops;
    if (!ops.empty() && std::ranges::count(ops, testCase.op.get()) == 0) return;
    const double bytes = bytesInSuite(*testCase.op, Type::f32, launch.call.sizes);
    if (bytes > room) return writer.leaveOut(fmt::format("{} at {}", launch.call.op, launch.place));
    room -= bytes;
    testCase.family = launch.place;
    writer.add(id, testCase);
  });
  runner.seed(contents.seed);
  runner.append(checkpoint.prompt);
  runner.sample({});
  return std::move(writer).finish();
}

}  // namespace ulpine
