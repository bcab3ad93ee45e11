// Tensors of `Real`s whose elements are worked out when they are asked for, so that one element of
// a large result costs one element's work, or one row's.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "reference/exact/exact.h"

namespace ulpine::reference::exact {

using Index = std::size_t;

/// The element at each row-major index. It may remember a row, so each thread needs its own copy.
using Values = std::function<Real(Index)>;

/// The first `count` elements of `x`, worked out now.
std::vector<Real> tabulate(Index count, const Values& x);
/// The same as `Values`, for elements that are read many times.
Values stored(Index count, const Values& x);
Values stored(std::vector<Real> elements);

/// x[first], x[first + stride] and so on.
Values slice(Values x, Index first, Index stride = 1);

/// Rows of `cols` elements. `row(r)` runs when an element of another row than the last is asked
/// for.
Values byRows(Index cols, std::function<Values(Index)> row);

Real total(Index count, const Values& term);
/// `count` is at least 1.
Real largest(Index count, const Values& x);
/// log Σ eˣ
Real logSumExp(Index count, const Values& x);

}  // namespace ulpine::reference::exact
