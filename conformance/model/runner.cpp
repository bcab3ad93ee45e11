#include "conformance/model/runner.h"

#include <fmt/core.h>
#include <algorithm>

#include "conformance/data/errors.h"
#include "conformance/ops/catalogue.h"

namespace ulpine {
namespace {

/// The download comes first, so that it joins the work in one submission.
void collect(Device& device, const Region& from, std::byte* to) {
  device.download(from, to);
  device.finish();
}

/// A backend has no call that copies, so this goes through the host.
void copy(Device& device, const Region& from, const Region& to) {
  std::vector<std::byte> bytes(from.bytes);
  device.download(from, bytes.data());
  device.upload(to, bytes.data());
}

}  // namespace

Runner::Runner(Device& device, const Model& model, std::size_t capacity)
    : device_(device),
      calls_(model, capacity),
      capacity_(capacity),
      regions_(calls_.arrays().size()) {
  seed(0);
}

Runner::~Runner() {
  try {
    for (const auto& region : regions_) {
      if (region) device_.release(region->buffer);
    }
  } catch (const std::exception&) {
    return;  // The device is lost, its buffers with it, and whoever lost it has been told.
  }
}

void Runner::restart(std::function<void(const Launch&)> run) {
  run_ = std::move(run);
  length_ = latest_ = 0;
}

const Tensor* Runner::weightAt(const Region& region) const {
  for (std::size_t i = 0; i < regions_.size(); ++i) {
    const std::optional<Region>& whole = regions_[i];
    if (whole && whole->buffer == region.buffer && whole->bytes == region.bytes)
      return calls_.arrays()[i].weight;
  }
  return nullptr;
}

void Runner::append(std::span<const Token> tokens) {
  const ModelSizes& sizes = calls_.sizes();
  const std::size_t count = tokens.size();
  if (count == 0 || length_ + count > std::min(capacity_, sizes.context) ||
      std::ranges::max(tokens) >= sizes.vocabulary) {
    throw std::out_of_range("the tokens do not fit the model");
  }
  latest_ = std::exchange(length_, length_ + count);
  device_.upload(regionOf(calls_.tokens, count), std::as_bytes(tokens).data());
  for (const ModelCall& call : calls_.append(latest_, count)) run(call);
}

void Runner::runHead(std::size_t first, std::size_t count) {
  if (first < latest_ || first + count > length_) {
    throw std::out_of_range("logits are kept only for the latest tokens");
  }
  for (const ModelCall& call : calls_.head(first - latest_, count)) run(call);
}

Tensor Runner::logits(std::size_t first, std::size_t count) {
  const std::size_t vocabulary = calls_.sizes().vocabulary;
  Tensor all(Type::f32, {count, vocabulary});
  for (std::size_t done = 0; done < count; done += Gpt2Calls::headRows) {
    const std::size_t rows = std::min(Gpt2Calls::headRows, count - done);
    runHead(first + done, rows);
    collect(device_, regionOf(calls_.logits, rows * vocabulary),
            &all.editBytes()[done * vocabulary * sizeof(float)]);
  }
  return all;
}

void Runner::seed(std::uint64_t state) {
  device_.upload(regionOf(calls_.state, 1), reinterpret_cast<const std::byte*>(&state));
}

Token Runner::sample(const Sampling& sampling) {
  const std::size_t n = calls_.sizes().vocabulary;
  runHead(length_ - 1, 1);
  run(calls_.sample(sampling));
  Token token = 0;
  collect(device_, regionOf(calls_.drawn, 1), reinterpret_cast<std::byte*>(&token));
  if (token >= n) throw KernelFault(fmt::format("sample_top_k drew token {} of {}", token, n));
  return token;
}

void Runner::run(const ModelCall& call) {
  Launch launch{call.call, {}, call.place};
  for (const Operand& operand : opNamed(call.call.op).operands)
    launch.operands.push_back(
        regionOf(call.operands[launch.operands.size()], operand.elementsAt(call.call.sizes)));
  dispatch(std::move(launch));
}

// A row of each of OpenAI's GPT-2s is a multiple of 256 bytes. At other widths, an operand that
// starts at a later row may miss the device's alignment, and then a copy stands in for it.
void Runner::dispatch(Launch launch) {
  const std::vector<Region> wanted = launch.operands;
  std::vector<BufferId> standIns;
  for (Region& operand : launch.operands) {
    if (operand.offset % device_.info().alignment == 0) continue;
    const Region standIn = withMargins(operand.bytes);
    standIns.push_back(standIn.buffer);
    copy(device_, std::exchange(operand, standIn), standIn);
  }
  run_ ? run_(launch) : device_.run(launch.call, launch.operands);
  if (launch.operands.back().buffer != wanted.back().buffer) {
    copy(device_, launch.operands.back(), wanted.back());
  }
  for (const BufferId buffer : standIns) device_.release(buffer);
}

Region Runner::withMargins(std::size_t bytes) {
  const std::size_t before = std::max(marginBytes, device_.info().alignment);
  return {device_.allocate(before + bytes + marginBytes, {}), before, bytes};
}

Region Runner::regionOf(ArrayPart part, std::size_t elements) {
  const auto [type, size, weight] = calls_.arrays()[part.array];
  const std::size_t width = bytesOf(type);
  std::optional<Region>& whole = regions_[part.array];
  if (!whole) {
    whole = weight ? Region{device_.allocate(size * width, {.constant = true}), 0, size * width}
                   : withMargins(size * width);
    if (weight) device_.upload(*whole, weight->bytes().data());
  }
  return {whole->buffer, whole->offset + part.first * width, elements * width};
}

}  // namespace ulpine
