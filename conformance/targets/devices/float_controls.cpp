#include "conformance/targets/devices/float_controls.h"

#include <fpu_control.h>

#include <cfenv>

#include "conformance/data/errors.h"

namespace ulpine {

// On x86-64, `fegetround` and the control word are the x87's, while f32 arithmetic obeys MXCSR.
FloatControls::FloatControls() : rounding_(std::fegetround()) {
  fpu_control_t word = 0;
  _FPU_GETCW(word);
#ifdef __x86_64__
  constexpr unsigned roundingBits = 0x6000, flushToZero = 0x8000, denormalsAreZero = 0x40,
                     masks = 0x1f80;
  const std::uint64_t mxcsr = __builtin_ia32_stmxcsr();
  rounding_ |= (mxcsr & roundingBits) << 32;
  subnormals_ = mxcsr & (flushToZero | denormalsAreZero);
  rest_ = word | (mxcsr & masks) << 32;
#elif defined(__aarch64__)
  constexpr unsigned flushToZero = 1 << 24, flushHalfToZero = 1 << 19;
  subnormals_ = word & (flushToZero | flushHalfToZero);
  rest_ = word;
#endif
}

void FloatControls::requireUnchanged() const {
  const FloatControls now;
  if (now.rounding_ != rounding_) throw KernelFault("left the rounding mode changed");
  if (now.subnormals_ != subnormals_) throw KernelFault("left the flushing of subnormals changed");
  if (now.rest_ != rest_) throw KernelFault("left the floating-point traps or precision changed");
}

}  // namespace ulpine
