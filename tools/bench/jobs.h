// Inputs, and our side of a race, for any device.
#pragma once

#include <vector>

#include "conformance/targets/devices/device.h"
#include "tools/bench/contender.h"

namespace ulpine::bench {

/// f32 values, uniform between `centre` ± `spread`.
Tensor uniformValues(const Shape& shape, unsigned seed, float spread, float centre = 0);

/// Multiples of 1/32 in [−1, 1]. Up to k = 2¹⁴ every partial sum of their products is exact in f32,
/// so a matrix product has one right answer in any order and either precision.
Tensor exactValues(const Shape& shape, unsigned seed, Type type);

struct Operand {
  Tensor values;
  bool constant = false;
};

/// `repeats` calls of an f32 op whose last operand is its output, waited for. The operands go up
/// now and stay on the device while the job lasts.
Job deviceJob(Device& device, const Call& call, const std::vector<Operand>& inputs,
              const Shape& output, unsigned repeats = 1);

}  // namespace ulpine::bench
