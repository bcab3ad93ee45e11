// Gets a kernel's answers for whole bands, with none of the harness's cost for each call.
#pragma once

#include "conformance/judge/sweep/band.h"

namespace ulpine {

/// The power of two, nearest to `wanted` and by choice below it, that the kernel takes as its n.
/// Throws Unavailable, with the kernel's reason, if there is none.
std::size_t admittedLength(Device& device, const Op& op, Type type, std::size_t wanted);

class Feeder {
 public:
  /// For bands of the type and stride of `shape`. Throws as `admittedLength` does.
  Feeder(Device& device, const Op& op, const Band& shape);

  /// How many inputs each call takes.
  std::size_t callLength() const { return call_.sizes.front(); }
  /// The band's inputs, and the last again up to a whole number of calls.
  const Tensor& inputs() const { return x_; }

  /// Gives `y` the length of `inputs`. Throws as the device does.
  void answer(const Band& band, Tensor& y);
  /// Frees the buffers, on a device that is still usable.
  void release();

 private:
  Device& device_;
  Call call_;
  Tensor x_;
  /// What y holds before each call, since one band's answer may well be right for the next.
  std::vector<std::byte> poison_;
  std::array<Region, 2> operands_;
};

}  // namespace ulpine
