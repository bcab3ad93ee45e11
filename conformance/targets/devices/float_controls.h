// The settings of a thread's floating-point unit, which a kernel must leave as it found them.
#pragma once

#include <cstdint>

namespace ulpine {

class FloatControls {
 public:
  /// Notes them as they are now.
  FloatControls();
  /// Throws KernelFault, naming the setting, if one has changed since.
  void requireUnchanged() const;

 private:
  std::uint64_t rounding_ = 0, subnormals_ = 0, rest_ = 0;
};

}  // namespace ulpine
