// Division and the built-in functions, as a device may have them that just meets the table
// "Precision of GLSL.std.450 Instructions" in Vulkan's specification.
//
// Each error is drawn evenly from all that the table allows, by a hash of the argument, so that a
// function is still a function. A result that the type holds exactly is left alone: no device has
// exp(0) ≠ 1. Each gives a value that `type` has yet to round.
#pragma once

#include "conformance/targets/simulator/number.h"

namespace ulpine::simulator::poor {

double quotient(Number type, double x, double y);
double sqrt(Number type, double x);
double inverseSqrt(Number type, double x);
double exp(Number type, double x);
double exp2(Number type, double x);
double log(Number type, double x);
double log2(Number type, double x);
double pow(Number type, double x, double y);
double sin(Number type, double x);
double cos(Number type, double x);
double atan2(Number type, double y, double x);
double sinh(Number type, double x);
double cosh(Number type, double x);
double tanh(Number type, double x);

}  // namespace ulpine::simulator::poor
