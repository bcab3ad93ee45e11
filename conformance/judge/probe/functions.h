// The errors of elementary functions in f32, beside what Vulkan allows its built-in ones.
#pragma once

#include "conformance/cases/random.h"
#include "conformance/judge/probe/arithmetic.h"

namespace ulpine::probe {

/// One function on one range of inputs.
struct Function {
  /// In GLSL, as shaders/expressions.inc has it.
  std::string expression;
  /// The op that computes the same, if there is one.
  std::string op;
  std::string range;
  std::function<Arguments(Random&)> draw;
  std::function<double(const Arguments&)> truth;

  struct Allowance {
    std::string text;
    /// The absolute error allowed at a, given the true result. Empty where nothing is promised.
    std::function<double(double a, double truth)> error;
    /// Whether the error in ULP says little, since the result passes through 0.
    bool absolute = false;
  } vulkan;
};

const std::vector<Function>& functions();

Cells examineFunction(const Operation& evaluate, const Function& function);

}  // namespace ulpine::probe
