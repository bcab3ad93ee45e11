#include "reference/exact/values.h"

#include <algorithm>
#include <memory>

namespace ulpine::reference::exact {

std::vector<Real> tabulate(Index count, const Values& x) {
  std::vector<Real> elements;
  elements.reserve(count);
  for (Index i = 0; i < count; ++i) elements.push_back(x(i));
  return elements;
}

Values stored(Index count, const Values& x) { return stored(tabulate(count, x)); }

Values stored(std::vector<Real> elements) {
  return [shared = std::make_shared<const std::vector<Real>>(std::move(elements))](Index i) {
    return shared->at(i);
  };
}

Values slice(Values x, Index first, Index stride) {
  return [x = std::move(x), first, stride](Index i) { return x(first + i * stride); };
}

Values byRows(Index cols, std::function<Values(Index)> row) {
  return [cols, row = std::move(row), last = Index{0}, elements = Values()](Index e) mutable {
    if (!elements || e / cols != last) {
      elements = row(e / cols);
      last = e / cols;
    }
    return elements(e % cols);
  };
}

Real total(Index count, const Values& term) {
  Real sum = 0;
  for (Index i = 0; i < count; ++i) sum = sum + term(i);
  return sum;
}

Real largest(Index count, const Values& x) {
  Real most = x(0);
  for (Index i = 1; i < count; ++i) most = std::max(most, x(i));
  return most;
}

Real logSumExp(Index count, const Values& x) {
  // Even MPFR's exponent overflows at e^(2³⁰), so the largest is taken out first.
  const Real top = largest(count, x);
  return top + log(total(count, [&](Index c) { return exp(x(c) - top); }));
}

}  // namespace ulpine::reference::exact
