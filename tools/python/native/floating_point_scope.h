#pragma once

#include <cfenv>

namespace ulpine::python {

/// Sets this thread's rounding and its treatment of subnormals until the end of a scope. Python
/// code may change either, as torch.set_flush_denormal does, and the oracle must keep the defaults.
class FloatingPointScope {
 public:
  explicit FloatingPointScope(const std::fenv_t* inside = FE_DFL_ENV) {
    std::fegetenv(&outside_);
    std::fesetenv(inside);
  }
  FloatingPointScope(const FloatingPointScope&) = delete;
  FloatingPointScope& operator=(const FloatingPointScope&) = delete;
  ~FloatingPointScope() { std::fesetenv(&outside_); }

  const std::fenv_t* outside() const { return &outside_; }

 private:
  std::fenv_t outside_{};
};

}  // namespace ulpine::python
