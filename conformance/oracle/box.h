// Rectangular parts of a node, and loops over them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "conformance/oracle/cell.h"

namespace ulpine {

/// The indices from `first` to `first + count − 1`.
struct Span {
  std::int64_t first = 0, count = 0;

  std::int64_t end() const { return first + count; }
};

/// One span for each axis.
using Box = std::vector<Span>;
/// One for each axis, in elements; 0 along an axis that changes nothing.
using Strides = std::vector<std::ptrdiff_t>;

double volumeOf(const Box& box);
Box boxOf(const std::vector<std::size_t>& shape);
bool contains(const Box& outer, const Box& inner);
/// Of a row-major array that just holds `box`.
Strides denseStrides(const Box& box);
/// How far the first element of `part` lies from that of `whole`.
std::ptrdiff_t offsetOf(const Box& part, const Box& whole, const Strides& strides);

/// The cells of a box, which the holder knows. Copies share them.
struct Cells {
  /// Not yet set.
  static Cells denseOver(const Box& box);
  Cells part(const Box& part, const Box& whole) const {
    return {owner, data + offsetOf(part, whole, strides), strides};
  }

  std::shared_ptr<Cell[]> owner;
  Cell* data = nullptr;
  Strides strides;
};

/// Walks a box in runs along one axis, and keeps the place in several arrays at once.
class Runs {
 public:
  /// The axes from `ordered` on are met in row-major order. So a reduction over them has the same
  /// bits however the other axes are cut up.
  Runs(const Box& box, std::vector<Strides> arrays, std::size_t ordered = SIZE_MAX);

  /// To the first run, and then to each in turn. False after the last.
  bool next();
  std::int64_t length() const { return length_; }
  /// Where the run starts in an array, and how far apart its elements are there.
  std::ptrdiff_t offset(std::size_t array) const { return offsets_[array]; }
  std::ptrdiff_t step(std::size_t array) const { return steps_[array]; }

 private:
  std::vector<Strides> arrays_;
  std::vector<std::int64_t> counts_, position_;
  std::vector<std::ptrdiff_t> offsets_, steps_;
  std::int64_t length_ = 1;
  bool started_ = false, empty_ = false;
};

/// The cells of one array along a run.
struct CellRun {
  CellRun() = default;
  CellRun(const Cells& cells, const Runs& runs, std::size_t array)
      : first(cells.data + runs.offset(array)), step(runs.step(array)) {}

  Cell& operator[](std::ptrdiff_t i) const { return first[i * step]; }

  CellLanes fourFrom(std::ptrdiff_t i) const {
    const auto [value, bound, magnitude, typical] = membersOf(&(*this)[i], step);
    const auto each = [&](float Cell::*member) {
      return real::gather<Lanes>([&](int lane) -> double { return (*this)[i + lane].*member; });
    };
    return {value, bound, magnitude, typical, each(&Cell::terms), each(&Cell::floor)};
  }

  /// Sets four cells from i on, if they `areOrdinary`.
  bool offer(std::ptrdiff_t i, const CellLanes& cells, double largest) const {
    if (!areOrdinary(cells, largest)) return false;
    const auto rows = transposed({cells.value, cells.bound, cells.magnitude, cells.typical});
    Cell* const start = &(*this)[i];
    const std::ptrdiff_t gap = step;
    real::scatter(cells.terms, [&](int lane, double terms) {
      Cell& cell = start[lane * gap];
      std::memcpy(&cell, &rows[lane], sizeof(Lanes));
      cell.terms = float(terms), cell.floor = float(cells.floor[lane]);
    });
    return true;
  }

  Cell* first = nullptr;
  std::ptrdiff_t step = 0;
};

/// Calls `visit` with the cell of each of `arrays`, at each place of `box`.
template <class... Arrays>
void forEachCell(const Box& box, auto visit, const Arrays&... arrays) {
  [&]<std::size_t... a>(std::index_sequence<a...>) {
    for (Runs runs(box, {arrays.strides...}); runs.next();) {
      const std::array<Cell*, sizeof...(a)> first{(arrays.data + runs.offset(a))...};
      const std::array<std::ptrdiff_t, sizeof...(a)> steps{runs.step(a)...};
      for (std::int64_t i = 0, length = runs.length(); i < length; ++i)
        visit(first[a][i * steps[a]]...);
    }
  }
  (std::index_sequence_for<Arrays...>());
}

/// Calls `visit(length, results, argumentRuns)` for each run of `out` and of at most 17
/// `arguments`.
void forEachRunOf(const Box& box, const Cells& out, std::span<const Cells> arguments, auto visit) {
  std::vector<Strides> strides;
  for (const Cells& argument : arguments) strides.push_back(argument.strides);
  strides.push_back(out.strides);
  std::array<CellRun, 17> along;
  for (Runs runs(box, std::move(strides)); runs.next();) {
    for (std::size_t a = 0; a < arguments.size(); ++a) along.at(a) = {arguments[a], runs, a};
    visit(runs.length(), CellRun(out, runs, arguments.size()), along.data());
  }
}

/// Sets each cell of `out` to `rule(argument)`, which gets a function from an argument's number to
/// its cell.
void combineCells(const Box& box, const Cells& out, std::span<const Cells> arguments, auto rule) {
  forEachRunOf(box, out, arguments, [&](std::ptrdiff_t length, CellRun to, const CellRun* from) {
    for (std::ptrdiff_t i = 0; i < length; ++i)
      to[i] = rule([&](std::size_t a) -> const Cell& { return from[a][i]; });
  });
}

/// The same for a rule whose `usual` does four cells at a time, up to a magnitude of `largest`.
/// That gets the rule's `count()` of terms, as a constant if it is 2, which it mostly is.
void combineInLanes(const Box& box, const Cells& out, std::span<const Cells> arguments,
                    const auto& rule, double largest) {
  forEachRunOf(box, out, arguments, [&](std::ptrdiff_t length, CellRun to, const CellRun* from) {
    const auto four = [&](std::ptrdiff_t i) {
      const auto argument = [&](std::size_t a) { return from[a].fourFrom(i); };
      return rule.count() == 2
                 ? to.offer(i, rule.usual(std::integral_constant<std::size_t, 2>(), argument),
                            largest)
                 : to.offer(i, rule.usual(rule.count(), argument), largest);
    };
    inLanes(length, four, [&](std::ptrdiff_t i) {
      to[i] = rule([&](std::size_t a) -> const Cell& { return from[a][i]; });
    });
  });
}

}  // namespace ulpine
