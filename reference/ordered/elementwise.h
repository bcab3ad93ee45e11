// The specification's exp, gelu and softmax on vectors, in place and on the calling thread.
//
// In double they have the specification's bits. In float they follow the same formulas with every
// step rounded to f32, where exp counts as one step.
#pragma once

#include <span>

namespace ulpine::reference::ordered {

template <class Real>
void exp(std::span<Real> x);

/// With the bits of `math::sigmoid`.
void sigmoid(std::span<double> x);

template <class Real>
void gelu(std::span<Real> x);

template <class Real>
void softmax(std::span<Real> row);

/// Whether these run on AVX2 or better, which a test may forbid.
bool runsOnAvx2();

}  // namespace ulpine::reference::ordered
