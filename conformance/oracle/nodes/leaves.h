// Reading operands.
#pragma once

#include "conformance/oracle/evaluator.h"

namespace ulpine {

/// A whole number as a kernel has it once it is a float.
inline Cell wholeCell(double value) {
  const double error = std::abs(value) <= 0x1p24 ? 0 : 2 * u * std::abs(value);
  return error == 0 ? Cell::exact(value) : Cell::within(value, error, error);
}

/// What is read outside a tensor. A right formula always selects something else.
inline Cell strayCell() { return Cell::anything(notANumber); }

/// Calls `use` with a function from an index into `tensor` to the cell there.
void withReader(const Tensor& tensor, auto use) {
  if (tensor.type() == Type::f32) {
    use([data = tensor.view<float>().data()](std::ptrdiff_t at) { return Cell::exact(data[at]); });
  } else {
    use([&, whole = !isFloating(tensor.type())](std::ptrdiff_t at) {
      return whole ? wholeCell(tensor[at]) : Cell::exact(tensor[at]);
    });
  }
}

}  // namespace ulpine
