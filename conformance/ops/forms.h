// What ops of one form have in common, so that each op's file holds only what is its own.
#pragma once

#include <functional>
#include <span>

#include "conformance/cases/case.h"

namespace ulpine {

/// Gives `op` the size n, and the families and landmarks of a function of each element. Its own
/// families, if any, come after the shared ones. With no operands it gets x[n] and y[n].
Op elementwise(Op op);

/// Gives `op` the sizes rows and cols, and a row op's landmarks.
Op rowwise(Op op);

/// Gives `op` the sizes m, k and n, and a matrix product's families, landmarks, bound and cost.
Op product(Op op);

/// A single output of `count` elements.
Expectation eachElement(std::size_t count, const std::function<Estimate(std::size_t)>& estimate);

/// The oracle of an op whose one output is `estimate` of each element of x.
std::function<Expectation(const Case&, const Profile&)> functionOfX(
    Estimate (*estimate)(double x, const Profile&));

/// A single output shaped like x[rows, cols]. `estimate` gets a row's index, and its x, and writes
/// its elements.
Expectation eachRow(
    const Case& subject,
    const std::function<void(std::size_t, std::span<const double>, std::span<Estimate>)>& estimate);

/// One correctly rounded operation with the result `value`.
Estimate roundedOnce(double value, const Profile& profile);

}  // namespace ulpine
