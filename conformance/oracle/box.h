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

/// The same for a list of at most 17 `arguments`. `visit` gets a function from an argument's number
/// to its cell, and gives the cell of `out`.
void combineCells(const Box& box, const Cells& out, std::span<const Cells> arguments, auto visit) {
  std::vector<Strides> strides;
  for (const Cells& argument : arguments) strides.push_back(argument.strides);
  strides.push_back(out.strides);
  const std::size_t count = arguments.size();
  std::array<const Cell*, 17> first{};
  std::array<std::ptrdiff_t, 17> steps{};
  for (Runs runs(box, std::move(strides)); runs.next();) {
    for (std::size_t a = 0; a < count; ++a) {
      first.at(a) = arguments[a].data + runs.offset(a);
      steps[a] = runs.step(a);
    }
    Cell* const result = out.data + runs.offset(count);
    for (std::int64_t i = 0, length = runs.length(), step = runs.step(count); i < length; ++i)
      result[i * step] =
          visit([&](std::size_t a) -> const Cell& { return first[a][i * steps[a]]; });
  }
}

}  // namespace ulpine
