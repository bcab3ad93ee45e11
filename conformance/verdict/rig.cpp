#include "conformance/verdict/rig.h"

#include <fmt/core.h>
#include <algorithm>
#include <bit>
#include <cstring>

#include "conformance/devices/raised.h"
#include "conformance/errors.h"

namespace ulpine {
namespace {

constexpr std::size_t canaryBytes = 512;

std::size_t roundUp(std::size_t value, std::size_t step) {
  return (value + step - 1) / step * step;
}

}  // namespace

Device& Rig::device() {
  if (!device_) device_ = open_();
  return *device_;
}

void Rig::restart() {
  device_.reset();
  buffers_.clear();
}

Rig::Buffer Rig::bufferFor(std::size_t operand, BufferOptions options, std::size_t bytes) {
  Buffer& buffer = buffers_[{operand, options.constant, options.fence}];
  if (buffer.capacity < bytes) {
    if (buffer.capacity != 0) device().release(buffer.id);
    buffer.capacity = bytes <= (1 << 22) ? std::bit_ceil(bytes | 1 << 16) : roundUp(bytes, 1 << 20);
    buffer.id = device().allocate(buffer.capacity, options);
  }
  return buffer;
}

Rig::Placed Rig::place(const Case& subject, std::size_t operand, const Layout& layout) {
  const Tensor& tensor = subject.operands[operand];
  const Operand& declared = subject.op->operands[operand];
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

  Placed placed{{buffer.id, start, before + rest},
                {buffer.id, start + before, bytes},
                std::vector(before + rest, poisonByte(layout.poison))};
  // A kernel that copies one canary over another must still leave a mark.
  const std::size_t margin = placed.sent.size() - before - bytes;
  for (std::size_t at = 0; at < before + margin; at += element) {
    placed.sent[at < before ? at : at + bytes] ^= std::byte(operand + 1);
  }
  if (declared.isRead() || layout.keepOutputs) {
    std::ranges::copy(tensor.bytes(), placed.sent.data() + before);
  }
  device().upload(placed.whole, placed.sent.data());
  return placed;
}

void Rig::fetch(const Case& subject, std::size_t operand, const Placed& placed, Outcome& outcome) {
  std::vector<std::byte> received(placed.sent.size());
  device().download(placed.whole, received.data());
  const Operand& declared = subject.op->operands[operand];
  const std::size_t start = placed.tensor.offset - placed.whole.offset,
                    end = start + placed.tensor.bytes;
  Tensor& after = outcome.after.emplace_back(subject.operands[operand]);
  if (declared.isWritten()) {
    std::copy(received.data() + start, received.data() + end, after.editBytes().data());
    std::copy(placed.sent.data() + start, placed.sent.data() + end, received.data() + start);
  }
  if (outcome.fault || std::memcmp(received.data(), placed.sent.data(), received.size()) == 0)
    return;

  const std::size_t at = std::ranges::mismatch(received, placed.sent).in1 - received.begin();
  const std::size_t element = bytesOf(after.type());
  if (start <= at && at < end) {
    outcome.kind = Outcome::Kind::changedInput;
    outcome.fault = {Gate::behaviour, elementName(subject, operand, (at - start) / element),
                     "this input was changed"};
    return;
  }
  const std::size_t distance = (at < start ? start - 1 - at : at - end) / element + 1;
  outcome.kind = Outcome::Kind::wroteOutside;
  outcome.fault = {Gate::behaviour, declared.name,
                   fmt::format("written {} element{} {}", distance, distance == 1 ? "" : "s",
                               at < start ? "before its start" : "past its end")};
}

Outcome Rig::run(const Case& subject, const Layout& layout) {
  Outcome outcome;
  try {
    const Support support = device().supports(subject.call);
    if (!support.supported)
      return {support.declined ? Outcome::Kind::declined : Outcome::Kind::unsupported,
              support.reason};
    outcome.claim = support.claim;
    std::vector<Placed> placed;
    std::vector<Region> operands;
    operands.reserve(subject.operands.size());
    for (std::size_t i = 0; i < subject.operands.size(); ++i) {
      operands.push_back(placed.emplace_back(place(subject, i, layout)).tensor);
    }
    device().run(subject.call, operands);
    device().finish();
    for (std::size_t i = 0; i < placed.size(); ++i) fetch(subject, i, placed[i], outcome);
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
