// Matrix products with the specification's bits: every sum starts at +0 and runs upwards in k.
#pragma once

#include <algorithm>
#include <cstddef>

namespace ulpine::reference::ordered {

/// Element (r, c) is `data[r * rowStride + c * columnStride]`.
template <class T>
struct Matrix {
  const T* data;
  std::size_t rows, columns, rowStride, columnStride;

  static Matrix dense(const T* data, std::size_t rows, std::size_t columns) {
    return {data, rows, columns, columns, 1};
  }
  Matrix transposed() const { return {data, columns, rows, columnStride, rowStride}; }
  const T& operator()(std::size_t r, std::size_t c) const {
    return data[r * rowStride + c * columnStride];
  }
  /// The `height` × `width` elements from (r, c) on, cut off at the matrix's edges.
  Matrix part(std::size_t r, std::size_t c, std::size_t height, std::size_t width) const {
    return {data + r * rowStride + c * columnStride, std::min(height, rows - r),
            std::min(width, columns - c), rowStride, columnStride};
  }
};

/// What is summed for each k. Error bounds need the last two.
enum class Term {
  product,    ///< a·b
  magnitude,  ///< |a|·|b|
  square      ///< (a·a)·(b·b)
};

/// Writes the dense `a.rows` × `b.columns` matrix `y`. The arithmetic is in `Y`, to which each
/// element is converted first. Provided for (A, B, Y) = (double, double, double),
/// (double, float, double), (float, float, double) and (float, float, float).
template <class A, class B, class Y>
void multiply(Matrix<A> a, Matrix<B> b, Y* y, Term term = Term::product);

}  // namespace ulpine::reference::ordered
