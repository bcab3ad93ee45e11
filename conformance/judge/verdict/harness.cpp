#include "conformance/judge/verdict/harness.h"

#include <fmt/core.h>
#include <algorithm>
#include <bit>
#include <chrono>
#include <cstring>

#include "conformance/data/bytes.h"
#include "conformance/data/errors.h"
#include "conformance/targets/devices/device.h"

namespace ulpine {
namespace {

constexpr std::size_t canaryBytes = 512, mostKeptBytes = 48 << 20;

std::size_t roundUp(std::size_t value, std::size_t step) {
  return (value + step - 1) / step * step;
}

/// `place` counts elements or blocks from the start of the view's memory.
Fault writeInGap(const Case& testCase, std::size_t operand, std::size_t place) {
  return {Gate::behaviour, testCase.op->operands[operand].name,
          fmt::format("written at place {} of its memory, which its view leaves out",
                      place * blockLength(testCase.operands[operand].type()))};
}

}  // namespace

Fault changedInput(const Case& testCase, std::size_t operand, std::size_t byte) {
  const Type type = testCase.operands[operand].type();
  const std::size_t element = byte / bytesOf(type) * blockLength(type);
  return {Gate::behaviour, elementName(testCase, operand, element), "this input was changed",
          std::pair(operand, element)};
}

Fault strayWrite(const Case& testCase, std::size_t operand, bool before, std::size_t gap) {
  const Type type = testCase.operands[operand].type();
  const std::size_t distance = gap / bytesOf(type) + 1;
  return {Gate::behaviour, testCase.op->operands[operand].name,
          fmt::format("written {} {}{} {}", distance, isBlock(type) ? "block" : "element",
                      distance == 1 ? "" : "s", before ? "before its start" : "past its end")};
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

Image Harness::place(const Case& testCase, std::size_t operand, const Placement& layout,
                     const View* view) {
  const Tensor& tensor = testCase.operands[operand];
  const Operand& declared = testCase.op->operands[operand];
  const std::size_t bytes = Image::bytesOf(testCase, operand, layout, view),
                    element = alignmentOf(tensor.type());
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

  Image image(testCase, operand, layout, view, {buffer.id, start, before + rest},
              {buffer.id, start + before, bytes});
  for (const Image::Window window : image.windows()) {
    if (sent_.size() < window.bytes) sent_.resize(window.bytes);
    image.compose(window, sent_.data());
    device().upload(image.regionOf(window), sent_.data());
  }
  return image;
}

void Harness::collect(const Case& testCase, std::span<const Image> images, Outcome& outcome) {
  // The first windows come with the wait, which for most cases is all of it.
  std::vector<std::vector<Image::Window>> windows;
  std::vector<Download> downloads;
  if (received_.size() < images.size()) received_.resize(images.size());
  for (std::size_t i = 0; i < images.size(); ++i) {
    const Image::Window first = windows.emplace_back(images[i].windows()).front();
    if (received_[i].size() < first.bytes) received_[i].resize(first.bytes);
    downloads.push_back({images[i].regionOf(first), received_[i].data()});
  }
  device().finishAndDownload(downloads);
  for (std::size_t i = 0; i < images.size(); ++i) {
    const Image& image = images[i];
    const bool written = testCase.op->operands[i].isWritten();
    const Tensor& before = testCase.operands[i];
    Tensor& after =
        outcome.after.emplace_back(written ? Tensor(before.type(), before.shape()) : before);
    const std::size_t start = image.tensor.offset - image.whole.offset,
                      end = start + image.tensor.bytes;
    for (const Image::Window& window : windows[i]) {
      const std::byte* received = received_[i].data();
      if (&window != windows[i].data())
        device().download(image.regionOf(window), received_[i].data());
      if (written) image.extract(window, received, after);
      const bool ownsAll = written && !image.hasGaps();
      if (outcome.fault || (ownsAll && start <= window.start && window.start + window.bytes <= end))
        continue;
      image.compose(window, sent_.data());
      if (written && !ownsAll) image.copyOwn(window, received, sent_.data());
      const auto within = [&](std::size_t at) {
        return std::clamp(at, window.start, window.start + window.bytes) - window.start;
      };
      const auto firstChange = [&](std::size_t from, std::size_t to) -> std::size_t {
        if (from == to || std::memcmp(received + from, &sent_[from], to - from) == 0)
          return window.bytes;
        return std::mismatch(received + from, received + to, &sent_[from]).first - received;
      };
      const std::size_t changed = std::min(firstChange(0, within(ownsAll ? start : end)),
                                           firstChange(within(end), window.bytes));
      if (changed == window.bytes) continue;
      const std::size_t at = window.start + changed;
      const bool inside = start <= at && at < end;
      if (inside && image.isGap(at - start)) {
        outcome.kind = Outcome::Kind::wroteOutside;
        outcome.fault = writeInGap(testCase, i, (at - start) / bytesOf(before.type()));
        continue;
      }
      outcome.kind = inside ? Outcome::Kind::changedInput : Outcome::Kind::wroteOutside;
      outcome.fault =
          inside ? changedInput(testCase, i, image.ownByteAt(at - start))
                 : strayWrite(testCase, i, at < start, at < start ? start - 1 - at : at - end);
    }
  }
}

void Harness::releaseLargeBuffers() {
  std::erase_if(buffers_, [&](const auto& entry) {
    const bool large = entry.second.capacity > mostKeptBytes;
    if (large) device().release(entry.second.id);
    return large;
  });
}

void Harness::observe(Outcome& outcome) {
  const simulator::Observations seen = device().observe();
  observed.add(seen);
  if (const auto& finding = seen.finding) {
    outcome = {.kind = finding->kind == "hang" ? Outcome::Kind::hung : Outcome::Kind::flagged,
               .fault = Fault{Gate::behaviour, finding->kind, finding->text, {}, finding}};
  }
}

Outcome Harness::run(const Case& testCase, const Placement& layout) {
  for (const std::string& name : testCase.op->particulars.held) {
    if (!sameBytes(testCase[name].bytes(), testCase.op->particulars.examples.at(name).bytes()))
      return {Outcome::Kind::declined, name + " cannot be changed"};
  }
  Outcome outcome;
  Call call = layout.spread ? layout.spread->callOf(testCase.call) : testCase.call;
  call.views = viewsOf(testCase, layout.arrangements);
  try {
    Support support = device().supports(call);
    if (!call.views.empty() &&
        (support.declined || (support.supported && support.strided.empty()))) {
      call.views.clear();
      support = device().supports(call);
    }
    if (!support.supported)
      return {support.declined ? Outcome::Kind::declined : Outcome::Kind::unsupported,
              support.reason};
    outcome.claim = support.claim;
    std::vector<Image> images;
    std::vector<Region> operands;
    for (std::size_t i = 0; i < testCase.operands.size(); ++i) {
      const View* const view = call.views.empty() ? nullptr : &call.views[i];
      operands.push_back(images.emplace_back(place(testCase, i, layout, view)).tensor);
    }
    const auto start = std::chrono::steady_clock::now();
    device().run(call, operands);
    collect(testCase, images, outcome);
    outcome.seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (!device().info().checks.empty()) observe(outcome);
    releaseLargeBuffers();
  } catch (const KernelFault& fault) {
    const bool hung = dynamic_cast<const KernelHang*>(&fault) != nullptr;
    outcome = {.kind = hung ? Outcome::Kind::hung : Outcome::Kind::crashed,
               .fault = Fault{Gate::behaviour, "the kernel", fault.what()}};
    outcome.raised = dynamic_cast<const KernelRaised*>(&fault) != nullptr;
    if (!outcome.raised) restart();
  } catch (const Unavailable& reason) {
    outcome = {.kind = Outcome::Kind::unsupported, .reason = reason.what(), .gaveUp = true};
    restart();
  }
  outcome.viewed = !call.views.empty();
  return outcome;
}

}  // namespace ulpine
