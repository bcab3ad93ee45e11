// mul, scale, accum and axpy, for one element. A product of two f32 values is exact here.
#pragma once

namespace ulpine::reference::math {

constexpr double mul(double a, double b) { return a * b; }
constexpr double scale(double x, double s) { return x * s; }
constexpr double accum(double x, double y) { return y + x; }
constexpr double axpy(double x, double s, double y) { return y + s * x; }

}  // namespace ulpine::reference::math
