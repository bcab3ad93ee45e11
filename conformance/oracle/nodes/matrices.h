// A node with two arguments as a batch of matrix products, which run on the ordered product.
#pragma once

#include <map>
#include <variant>

#include "conformance/oracle/evaluator.h"
#include "reference/ordered/product.h"

namespace ulpine {

/// The axes of such a node, by which of its arguments run along them.
struct MatrixAxes {
  explicit MatrixAxes(const Node& node);

  /// The same with the matrices of a batch one below another, as further rows and columns.
  MatrixAxes stacked() const;

  std::vector<int> batch, rows, columns, inner;
};

std::size_t lengthAlong(const std::vector<int>& axes, const Box& box);
/// Strides in the axes of `box` for a dense matrix whose rows run along `major`, and its columns
/// along `minor`.
Strides matrixStrides(const std::vector<int>& major, const std::vector<int>& minor, const Box& box);

/// One number for each element of an argument.
class Plane {
 public:
  template <class T>
  using Matrix = reference::ordered::Matrix<T>;

  Plane() = default;
  explicit Plane(Matrix<float> view) : matrix_(view) {}
  /// Not yet set.
  Plane(std::size_t rows, std::size_t columns);

  explicit operator bool() const { return !std::holds_alternative<std::monostate>(matrix_); }
  /// Of a plane that is not a view.
  double* data() const { return owner_.get(); }
  double operator()(std::size_t row, std::size_t column) const;
  std::vector<double> line(std::size_t row) const;
  /// Calls `use` with the Matrix.
  void visit(auto use) const {
    if (const auto* floats = std::get_if<Matrix<float>>(&matrix_)) return use(*floats);
    use(std::get<Matrix<double>>(matrix_));
  }

 private:
  std::variant<std::monostate, Matrix<float>, Matrix<double>> matrix_;
  std::shared_ptr<double[]> owner_;
};

/// Σₖ of a term of a(i, k) and b(j, k), for each i and j. Both are stacks of `matrices`, and each
/// of one meets only its like in the other.
std::vector<double> multiplyPlanes(const Plane& a, const Plane& b, std::size_t matrices,
                                   reference::ordered::Term term);

/// An argument as a matrix [lines, inner]. An operand is used where it lies.
struct Multiplicand {
  Multiplicand(const Edge& edge, const std::vector<int>& lines, const std::vector<int>& inner,
               const Box& whole, Evaluator& evaluator);

  Plane value;
  /// Each is unset if it would say nothing: 0, |value| and 0.
  Plane bound, magnitude, typical;

  const Plane& widest() const { return magnitude ? magnitude : value; }
};

/// Says which elements of a matrix product need their drift measured, and which are alike. That
/// costs far more than the product does, so a large one measures only where a line has a pattern.
class DriftScreen {
 public:
  DriftScreen(const Plane& rows, const Plane& columns, std::size_t rowCount,
              std::size_t columnCount);

  /// 0, or what `measure` gives for these lines or for equal ones.
  double at(std::size_t row, std::size_t column, const std::function<double()>& measure);

 private:
  struct Line {
    std::size_t hash;
    bool patterned;
  };

  std::vector<Line> rows_, columns_;
  std::map<std::pair<std::size_t, std::size_t>, double> measured_;
};

/// Has `fill` do a box in pieces, unless it is one matrix product with no more than `mostRows`
/// rows, whose arguments fit in memory, or a small stack of tiny ones.
bool fillInMatrices(const Node& node, const MatrixAxes& axes, const Box& box, const Box& whole,
                    double mostRows, Evaluator& evaluator, const Cells& out);

/// One element of the product.
struct MatrixPlace {
  /// Lines of the stacked arguments.
  std::size_t row, column;
  /// In what `multiplyPlanes` gives.
  std::size_t at;
};

/// Calls `visit(length, cells, placeOf)` for each run of `out`. The last gives an element's place.
void forEachMatrixRun(const MatrixAxes& axes, const Box& box, const Cells& out, auto visit) {
  const MatrixAxes stack = axes.stacked();
  for (Runs runs(box, {out.strides, matrixStrides({}, stack.rows, box),
                       matrixStrides({}, stack.columns, box),
                       matrixStrides(stack.rows, axes.columns, box)});
       runs.next();) {
    const std::array first{runs.offset(1), runs.offset(2), runs.offset(3)},
        steps{runs.step(1), runs.step(2), runs.step(3)};
    visit(runs.length(), CellRun(out, runs, 0), [=](std::ptrdiff_t i) {
      return MatrixPlace{std::size_t(first[0] + i * steps[0]), std::size_t(first[1] + i * steps[1]),
                         std::size_t(first[2] + i * steps[2])};
    });
  }
}

}  // namespace ulpine
