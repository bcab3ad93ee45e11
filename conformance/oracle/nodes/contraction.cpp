// Sums of products whose two sides each have axes of their own: matrix products and convolutions.
#include "conformance/oracle/drift.h"
#include "conformance/oracle/nodes/matrices.h"
#include "conformance/oracle/nodes/rule.h"
#include "conformance/oracle/nodes/summation.h"

namespace ulpine {
namespace {

using reference::ordered::Term;

/// What a line of one multiplicand contributes to the bound of every output that uses it.
struct Line {
  double count = 0, magnitude = 0;
  bool whole = true;
};

std::vector<Line> linesOf(const Multiplicand& side, double exactUpTo) {
  std::vector<Line> lines;
  side.widest().visit([&](auto matrix) {
    lines.resize(matrix.rows);
    // Each line is summed upwards. A transposed matrix is taken a few columns at a time, which
    // follows its memory.
    const std::size_t stretch = matrix.columnStride <= matrix.rowStride ? matrix.columns : 8;
    for (std::size_t first = 0; first < matrix.columns; first += stretch) {
      const std::size_t last = std::min(first + stretch, matrix.columns);
      const auto addUp = [&]<class Real>(std::ptrdiff_t r, Real /*type*/) {
        Real count = real::gather<Real>([&](int lane) { return lines[r + lane].count; });
        Real magnitude = real::gather<Real>([&](int lane) { return lines[r + lane].magnitude; });
        for (std::size_t c = first; c < last; ++c) {
          const Real x =
              real::gather<Real>([&](int lane) -> double { return matrix(r + lane, c); });
          count += x != 0 ? 1.0 : Real();
          magnitude += real::abs(x);
        }
        real::scatter(count, [&](int lane, double sum) { lines[r + lane].count = sum; });
        real::scatter(magnitude, [&](int lane, double sum) { lines[r + lane].magnitude = sum; });
        return true;
      };
      inLanes(
          std::ptrdiff_t(matrix.rows), [&](std::ptrdiff_t r) { return addUp(r, Lanes()); },
          [&](std::ptrdiff_t r) { addUp(r, 0.0); });
    }
    for (std::size_t r = 0; r < matrix.rows; ++r) {
      for (std::size_t c = 0; c < matrix.columns && lines[r].whole; ++c)
        lines[r].whole = std::abs(matrix(r, c)) <= exactUpTo && isWhole(matrix(r, c)) &&
                         (!side.magnitude || isWhole(side.value(r, c)));
    }
  });
  return lines;
}

/// A side that is masked is 0 where the other may hold anything, and the product gave NaN.
Summands withoutZeros(const Multiplicand& a, std::size_t row, const Multiplicand& b,
                      std::size_t column, std::size_t length) {
  Summands terms;
  for (std::size_t k = 0; k < length; ++k) {
    const double x = a.value(row, k), y = b.value(column, k), dx = a.bound ? a.bound(row, k) : 0,
                 dy = b.bound ? b.bound(column, k) : 0;
    if ((x == 0 && dx == 0) || (y == 0 && dy == 0)) continue;
    const double error = dx * (std::abs(y) + dy) + std::abs(x) * dy;
    terms.add(
        {x * y, error, std::abs(a.widest()(row, k) * b.widest()(column, k)), error, 1, noFloor});
  }
  terms.whole = false;
  return terms;
}

/// What the data itself adds to the σ of one element.
double measureProducts(const Multiplicand& a, std::size_t row, const Multiplicand& b,
                       std::size_t column, bool splits, const Profile& profile) {
  const std::vector<double> left = a.value.line(row), right = b.value.line(column);
  std::vector<double> terms(left.size());
  std::ranges::transform(left, right, terms.begin(),
                         [](double x, double y) { return x == 0 || y == 0 ? 0 : x * y; });
  const auto sharedBy = [&](const Multiplicand& side, std::size_t line, const auto& own,
                            const auto& other) {
    if (!side.typical && profile.multiplicand() == 0) return 0.0;
    std::vector<double> errors =
        side.typical ? side.typical.line(line) : std::vector<double>(own.size());
    for (std::size_t k = 0; k < own.size(); ++k)
      errors[k] = terms[k] == 0 ? 0 : errors[k] + profile.multiplicand() / 2 * std::abs(own[k]);
    return sharedErrorOf(own, errors, other);
  };
  double drift = driftOfSum(terms, profile.accumulator);
  if (splits) {
    // Σ(q − z)·x as Σq·x − z·Σx, whose partial sums together are those of (q + z)·x.
    const Multiplicand& weights = a.magnitude ? a : b;
    std::vector<double> apart = weights.magnitude.line(a.magnitude ? row : column);
    std::ranges::transform(apart, a.magnitude ? right : left, apart.begin(), std::multiplies());
    drift = std::max(drift, driftOfSum(apart, profile.accumulator));
  }
  // σ has such errors already, as if none were shared. At their worst they are twice the typical.
  return sigmasOfDrift *
         (drift + 2 * (sharedBy(a, row, left, right) + sharedBy(b, column, right, left)));
}

/// The sum of the magnitudes in one line of `values`, wherever that of `weights` is not masked.
double unweightedSumOf(const Multiplicand& weights, std::size_t row, const Multiplicand& values,
                       std::size_t column) {
  const std::vector<double> line = values.widest().line(column);
  double sum = 0;
  for (std::size_t k = 0; k < line.size(); ++k) {
    if (weights.value(row, k) != 0 || (weights.bound && weights.bound(row, k) != 0))
      sum += std::abs(line[k]);
  }
  return sum;
}

/// One matrix product, or a stack of small ones.
class Contraction {
 public:
  /// `axes` are stacked.
  Contraction(const Node& node, const MatrixAxes& axes, const Box& whole, Evaluator& evaluator)
      : node_(node),
        setting_(evaluator.setting),
        length_(lengthAlong(axes.inner, whole)),
        matrices_(lengthAlong(axes.batch, whole)),
        a_(node.arguments[0], axes.rows, axes.inner, whole, evaluator),
        b_(node.arguments[1], axes.columns, axes.inner, whole, evaluator),
        splits_((a_.magnitude && isQuantised(*node.arguments[0].node, setting_)) ||
                (b_.magnitude && isQuantised(*node.arguments[1].node, setting_))),
        summation_(node, double(length_), setting_) {
    multiplyAll();
    const Format narrowed = formatOf(setting_.profile.multiplicands);
    const double exactUpTo = node.isIndexing ? infinity : 1 / narrowed.unitRoundoff();
    rows_ = linesOf(a_, exactUpTo), columns_ = linesOf(b_, exactUpTo);
    if (setting_.withDrift) screen_.emplace(a_.value, b_.value, rows_.size(), columns_.size());
  }

  Cell operator()(MatrixPlace place) {
    const std::size_t r = place.row, c = place.column;
    const auto placeOf = [&](int) { return place; };
    const auto [sum, magnitude, inherited, squares, typical] = totalsAt<double>(placeOf);
    if (mayOverflowUnweighted(r, c)) return Cell::anything(sum);
    const auto measure = [&] { return measureProducts(a_, r, b_, c, splits_, setting_.profile); };
    const double measured = screen_ ? screen_->at(r, c, measure) : 0;
    if (std::isnan(sum) && node_.terms->is(Node::Kind::choice, Operator::select)) {
      return withLoss(summation_(withoutZeros(a_, r, b_, c, length_), measured),
                      lost_ * double(length_) * 0x1p21);
    }
    const Summands terms{countAt(place), sum,      magnitude, inherited,        squares,
                         typical,        infinity, -1,        isOfWholes(place)};
    return withLoss(summation_(terms, measured), lossAt(place));
  }

  bool hasUsual() const { return !screen_ && !hasNarrowWeightedSums_; }

  /// `placeOf` gives each lane's place.
  CellLanes usual(auto placeOf) const {
    const auto count = [&](int lane) {
      return isOfWholes(placeOf(lane)) ? notANumber : countAt(placeOf(lane));
    };
    return withLoss(summation_.usual(real::gather<Lanes>(count), totalsAt<Lanes>(placeOf)),
                    real::gather<Lanes>([&](int lane) { return lossAt(placeOf(lane)); }));
  }

 private:
  /// Adds to `total`, which may be empty, if both planes are set.
  void addProduct(std::vector<double>& total, const Plane& left, const Plane& right,
                  Term term) const {
    if (!left || !right) return;
    std::vector<double> more = multiplyPlanes(left, right, matrices_, term);
    for (std::size_t i = 0; i < total.size(); ++i) more[i] += total[i];
    total = std::move(more);
  }

  void multiplyAll() {
    addProduct(sums_, a_.value, b_.value, Term::product);
    // One side's own sums may be multiplied out, but not both.
    addProduct(magnitudes_, a_.widest(), a_.magnitude ? b_.value : b_.widest(), Term::magnitude);
    if (a_.magnitude && b_.magnitude)
      std::ranges::transform(magnitudes_,
                             multiplyPlanes(a_.value, b_.magnitude, matrices_, Term::magnitude),
                             magnitudes_.begin(), std::ranges::max);
    // With q8_1 the codes meet the quantised activations, and the zero point may meet the true
    // ones.
    const bool apart = splits_ && setting_.profile.quantiser == Quantiser::q8_1;
    const Plane &left = apart ? a_.widest() : a_.value, &right = apart ? b_.widest() : b_.value;
    addProduct(inherited_, a_.bound, right, Term::magnitude);
    addProduct(inherited_, left, b_.bound, Term::magnitude);
    addProduct(inherited_, a_.bound, b_.bound, Term::magnitude);
    if (setting_.withTypical) addProduct(squares_, a_.value, b_.value, Term::square);
    addProduct(variances_, a_.typical, right, Term::square);
    addProduct(variances_, left, b_.typical, Term::square);
    if (!node_.termsShareErrors) return;
    addProduct(common_, a_.typical, b_.value, Term::product);
    addProduct(common_, a_.value, b_.typical, Term::product);
  }

  template <class Real>
  Totals<Real> totalsAt(auto placeOf) const {
    const auto from = [&](const std::vector<double>& product) {
      return product.empty()
                 ? Real()
                 : real::gather<Real>([&](int lane) { return product[placeOf(lane).at]; });
    };
    const Real sum = from(sums_), squares = from(squares_);
    Totals<Real> totals{sum, from(magnitudes_), from(inherited_), squares};
    // Errors that the terms share in proportion add up as the terms do.
    if (!variances_.empty()) {
      totals.typical =
          real::sqrt(from(variances_) * (1 + (squares > 0 ? sum * sum / squares : Real()))) +
          real::abs(from(common_));
    }
    return totals;
  }

  /// A zero that is not exact is a term too.
  double countAt(MatrixPlace place) const {
    return std::min(a_.bound ? double(length_) : rows_[place.row].count,
                    b_.bound ? double(length_) : columns_[place.column].count);
  }

  bool isOfWholes(MatrixPlace place) const {
    return rows_[place.row].whole && columns_[place.column].whole;
  }

  double lossAt(MatrixPlace place) const {
    return lost_ * (rows_[place.row].magnitude + columns_[place.column].magnitude);
  }

  template <class Real>
  CellOf<Real> withLoss(CellOf<Real> made, Real loss) const {
    made.typical += made.bound > 0 ? loss / sigmasOfLoss_ : Real();
    made.bound += made.bound > 0 ? loss : Real();
    return made;
  }

  bool mayOverflowUnweighted(std::size_t r, std::size_t c) const {
    if (!hasNarrowWeightedSums_) return false;
    const double largest = formatOf(setting_.profile.accumulator).largest();
    return node_.arguments[0]->isWeight
               ? columns_[c].magnitude > largest && unweightedSumOf(a_, r, b_, c) > largest
               : rows_[r].magnitude > largest && unweightedSumOf(b_, c, a_, r) > largest;
  }

  const Node& node_;
  const Setting& setting_;
  std::size_t length_, matrices_;
  Multiplicand a_, b_;
  /// Whether a zero point may be summed apart from the codes.
  bool splits_;
  bool hasNarrowWeightedSums_ = setting_.profile.accumulator == Precision::f16 &&
                                (node_.arguments[0]->isWeight || node_.arguments[1]->isWeight);
  /// A multiplicand this small may be lost, and its partner's magnitude scales the loss.
  double lost_ = std::max(negligible, formatOf(setting_.profile.multiplicands).ulp(0));
  double sigmasOfLoss_ = std::min(std::sqrt(double(length_)), workingSigmas);
  Summation summation_;
  std::vector<Line> rows_, columns_;
  std::optional<DriftScreen> screen_;
  /// [rows, columns], or empty where all would be 0.
  std::vector<double> sums_, magnitudes_, inherited_, squares_, variances_, common_;
};

void evaluateContraction(const Node& node, const Box& box, Evaluator& evaluator, const Cells& out) {
  const MatrixAxes axes(node);
  const Box whole = evaluator.withInner(node, box);
  if (lengthAlong(axes.inner, whole) == 0)
    return forEachCell(
        box, [](Cell& cell) { cell = Cell::exact(0); }, out);
  if (fillInMatrices(node, axes, box, whole, infinity, evaluator, out)) return;
  Contraction contraction(node, axes.stacked(), whole, evaluator);
  const double largest = evaluator.setting.largestOf(node);
  forEachMatrixRun(axes, box, out, [&](std::ptrdiff_t length, CellRun cells, auto placeOf) {
    inLanes(
        length,
        [&](std::ptrdiff_t i) {
          return contraction.hasUsual() &&
                 cells.offer(i, contraction.usual([&](int lane) { return placeOf(i + lane); }),
                             largest);
        },
        [&](std::ptrdiff_t i) { cells[i] = contraction(placeOf(i)); });
  });
}

}  // namespace

const Rule contractionRule{.evaluate = evaluateContraction,
                           .derivation = derivationOfSummation,
                           .hazards = [](const Node&) { return std::vector{Hazard::terms}; }};

}  // namespace ulpine
