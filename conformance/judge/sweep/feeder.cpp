#include "conformance/judge/sweep/feeder.h"

#include <bit>

#include "conformance/cases/plan.h"
#include "conformance/data/errors.h"
#include "conformance/targets/devices/device.h"

namespace ulpine {

std::size_t admittedLength(Device& device, const Op& op, Type type, std::size_t wanted) {
  const auto support = [&](std::size_t n) { return device.supports({op.name, type, {n}}); };
  const std::size_t nearest = std::bit_ceil(wanted), longest = 1 << bandBitsOf(Type::f32);
  for (std::size_t n = nearest; n != 0; n /= 2) {
    if (support(n).supported) return n;
  }
  for (std::size_t n = 2 * nearest; n <= longest; n *= 2) {
    if (support(n).supported) return n;
  }
  throw Unavailable("a sweep needs n to be a power of two, but " + support(nearest).reason);
}

Feeder::Feeder(Device& device, const Op& op, const Band& shape)
    : device_(device),
      call_{op.name, shape.type, {admittedLength(device, op, shape.type, shape.size())}},
      x_(shape.type, {((shape.size() - 1) / callLength() + 1) * callLength()}),
      poison_(callLength() * bytesOf(shape.type), poisonByte(hugePoison)) {
  for (Region& operand : operands_)
    operand = {device.allocate(poison_.size(), {.fence = Fence::after}), 0, poison_.size()};
}

void Feeder::answer(const Band& band, Tensor& y) {
  band.fill(x_);
  if (y.size() != x_.size()) y = Tensor(x_.type(), x_.shape());
  for (std::size_t at = 0; at < x_.bytes().size(); at += poison_.size()) {
    device_.upload(operands_[0], &x_.bytes()[at]);
    device_.upload(operands_[1], poison_.data());
    device_.run(call_, operands_);
    device_.finishAndDownload(std::array{Download{operands_[1], &y.editBytes()[at]}});
  }
}

void Feeder::release() {
  for (const Region& operand : operands_) device_.release(operand.buffer);
}

}  // namespace ulpine
