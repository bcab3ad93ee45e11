// Experiments on one operation. Each has one exact answer for every behaviour that it can name, and
// calls anything else "irregular".
#pragma once

#include <functional>

#include "conformance/judge/probe/findings.h"

namespace ulpine::probe {

struct Arguments {
  double a = 0, b = 0, c = 0;
};

/// Gives a result for each element, and throws if it cannot. The experiments on a multiplication
/// keep `b` the same throughout a call, so that an op with a scalar factor can serve.
using Operation = std::function<std::vector<double>(const std::vector<Arguments>&)>;

/// Of a + b, of a·b, and of a·b + c, in `format`.
Cells examineAddition(const Operation& add, Format format);
Cells examineMultiplication(const Operation& multiply, Format format);
Cells examineMultiplyAdd(const Operation& multiplyAdd, Format format);
/// Of turning the f32 value a into `format`.
Cells examineConversion(const Operation& convert, Format format);

/// Whether subnormal factors, and subnormal products, survive.
Cells examineFlushing(const Operation& multiply, Format format);

/// Names the direction in which `rounded` moves numbers near ±1 to a format of `bits` bits. It is
/// given a = ±1, and b of the same sign: 1 to 7 quarters of the spacing there. It rounds a + b.
std::string roundingOf(const Operation& rounded, int bits);

/// Arguments whose a·b + c is not 0, but is 0 if the product is first rounded to nearest.
Arguments fusionTest(Format format);
/// Whether `result` shows that the product in `fusionTest` was not rounded.
bool isFused(double result, Format format);

}  // namespace ulpine::probe
