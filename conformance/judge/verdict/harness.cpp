#include "conformance/judge/verdict/harness.h"

#include <fmt/core.h>
#include <algorithm>
#include <bit>
#include <cstring>

#include "conformance/data/errors.h"
#include "conformance/targets/devices/device.h"

namespace ulpine {
namespace {

constexpr std::size_t canaryBytes = 512, mostKeptBytes = 32 << 20;

std::size_t roundUp(std::size_t value, std::size_t step) {
  return (value + step - 1) / step * step;
}

}  // namespace

Fault changedInput(const Case& testCase, std::size_t operand, std::size_t byte) {
  const std::size_t element = byte / bytesOf(testCase.operands[operand].type());
  return {Gate::behaviour, elementName(testCase, operand, element), "this input was changed"};
}

Fault strayWrite(const Case& testCase, std::size_t operand, bool before, std::size_t gap) {
  const std::size_t distance = gap / bytesOf(testCase.operands[operand].type()) + 1;
  return {Gate::behaviour, testCase.op->operands[operand].name,
          fmt::format("written {} element{} {}", distance, distance == 1 ? "" : "s",
                      before ? "before its start" : "past its end")};
}

Device& Harness::device() {
  if (!device_) device_ = open_();
  return *device_;
}

void Harness::restart() {
  device_.reset();
  buffers_.clear();
}

Harness::Buffer Harness::bufferFor(std::size_t operand, BufferOptions options, std::size_t bytes) {
  Buffer& buffer = buffers_[{operand, options.constant, options.fence}];
  if (buffer.capacity < bytes) {
    if (buffer.capacity != 0) device().release(buffer.id);
    buffer.capacity = bytes <= (1 << 22) ? std::bit_ceil(bytes | 1 << 16) : roundUp(bytes, 1 << 20);
    buffer.id = device().allocate(buffer.capacity, options);
  }
  return buffer;
}

void Harness::place(const Case& testCase, std::size_t operand, const Placement& layout) {
  const Tensor& tensor = testCase.operands[operand];
  const Operand& declared = testCase.op->operands[operand];
  const std::size_t bytes = tensor.bytes().size(), element = bytesOf(tensor.type());
  const std::size_t alignment = std::max(element, device().info().alignment);
  const bool fenced = device().info().fenced && layout.onlyFenced.value_or(operand) == operand;
  const Fence fence = fenced ? layout.fence : Fence::none;

  const std::size_t shift =
      fence == Fence::none ? layout.shift * (2 * operand + 1) % 16 * element : 0;
  const std::size_t before = fence == Fence::before ? 0 : roundUp(canaryBytes + shift, alignment);
  const std::size_t rest = fence == Fence::after ? roundUp(bytes, alignment) : bytes + canaryBytes;
  // Even unfenced tensors lie in fenced memory, so that a far stray access harms nothing else.
  const BufferOptions options{layout.constant && !declared.isWritten(),
                              fence == Fence::after ? fence : Fence::before};
  const Buffer buffer = bufferFor(operand, options, before + rest);
  const std::size_t start = fence == Fence::after ? buffer.capacity - before - rest : 0;

  Placed& placed = placed_[operand];
  placed.whole = {buffer.id, start, before + rest};
  placed.tensor = {buffer.id, start + before, bytes};
  for (auto* copy : {&placed.sent, &placed.received}) {
    if (copy->size() < before + rest) copy->resize(before + rest);
  }
  std::byte* const sent = placed.sent.data();
  const auto poison = int(poisonByte(layout.poison));
  std::memset(sent, poison, before);
  std::memset(sent + before + bytes, poison, rest - bytes);
  // A kernel that copies one canary over another must still leave a mark.
  for (std::size_t at = 0; at < before + rest - bytes; at += element) {
    sent[at < before ? at : at + bytes] ^= std::byte(operand + 1);
  }
  if (declared.isRead() || layout.keepOutputs) {
    std::copy_n(tensor.bytes().data(), bytes, sent + before);
  } else {
    std::memset(sent + before, poison, bytes);
  }
  device().upload(placed.whole, sent);
}

void Harness::inspect(const Case& testCase, std::size_t operand, Outcome& outcome) const {
  const Placed& placed = placed_[operand];
  const std::byte *sent = placed.sent.data(), *received = placed.received.data();
  const Operand& declared = testCase.op->operands[operand];
  const std::size_t start = placed.tensor.offset - placed.whole.offset,
                    end = start + placed.tensor.bytes, length = placed.whole.bytes;
  Tensor& after = outcome.after.emplace_back(testCase.operands[operand]);
  if (declared.isWritten()) {
    after = Tensor(after.type(), after.shape());
    std::copy(received + start, received + end, after.editBytes().data());
  }
  if (outcome.fault) return;

  const auto firstChange = [&](std::size_t from, std::size_t to) -> std::size_t {
    if (from == to || std::memcmp(received + from, sent + from, to - from) == 0) return length;
    return std::mismatch(sent + from, sent + to, received + from).first - sent;
  };
  const std::size_t at =
      std::min(firstChange(0, declared.isWritten() ? start : end), firstChange(end, length));
  if (at == length) return;

  const bool inside = start <= at && at < end;
  outcome.kind = inside ? Outcome::Kind::changedInput : Outcome::Kind::wroteOutside;
  outcome.fault =
      inside ? changedInput(testCase, operand, at - start)
             : strayWrite(testCase, operand, at < start, at < start ? start - 1 - at : at - end);
}

Outcome Harness::run(const Case& testCase, const Placement& layout) {
  Outcome outcome;
  try {
    const Support support = device().supports(testCase.call);
    if (!support.supported)
      return {support.declined ? Outcome::Kind::declined : Outcome::Kind::unsupported,
              support.reason};
    outcome.claim = support.claim;
    const std::size_t count = testCase.operands.size();
    if (placed_.size() < count) placed_.resize(count);
    std::vector<Region> operands(count);
    std::vector<Download> downloads(count);
    for (std::size_t i = 0; i < count; ++i) {
      place(testCase, i, layout);
      operands[i] = placed_[i].tensor;
      downloads[i] = {placed_[i].whole, placed_[i].received.data()};
    }
    device().run(testCase.call, operands);
    device().finishAndDownload(downloads);
    for (std::size_t i = 0; i < count; ++i) inspect(testCase, i, outcome);
    std::erase_if(placed_, [](const Placed& placed) { return placed.sent.size() > mostKeptBytes; });
  } catch (const KernelFault& fault) {
    const bool hung = dynamic_cast<const KernelHang*>(&fault) != nullptr;
    outcome = {.kind = hung ? Outcome::Kind::hung : Outcome::Kind::crashed,
               .fault = Fault{Gate::behaviour, "the kernel", fault.what()}};
    if (dynamic_cast<const KernelRaised*>(&fault) == nullptr) restart();
  } catch (const Unavailable& reason) {
    outcome = {.kind = Outcome::Kind::unsupported, .reason = reason.what(), .gaveUp = true};
    restart();
  }
  return outcome;
}

}  // namespace ulpine
