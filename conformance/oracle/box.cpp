#include "conformance/oracle/box.h"

#include <algorithm>

namespace ulpine {

double volumeOf(const Box& box) {
  double volume = 1;
  for (const Span& span : box) volume *= double(span.count);
  return volume;
}

Box boxOf(const std::vector<std::size_t>& shape) {
  Box box;
  for (const std::size_t extent : shape) box.push_back({0, std::int64_t(extent)});
  return box;
}

bool contains(const Box& outer, const Box& inner) {
  return std::ranges::equal(
      outer, inner, [](Span a, Span b) { return a.first <= b.first && b.end() <= a.end(); });
}

Strides denseStrides(const Box& box) {
  Strides strides(box.size());
  std::ptrdiff_t stride = 1;
  for (std::size_t axis = box.size(); axis-- > 0; stride *= box[axis].count) strides[axis] = stride;
  return strides;
}

std::ptrdiff_t offsetOf(const Box& part, const Box& whole, const Strides& strides) {
  std::ptrdiff_t offset = 0;
  for (std::size_t axis = 0; axis < whole.size(); ++axis)
    offset += (part[axis].first - whole[axis].first) * strides[axis];
  return offset;
}

Cells Cells::denseOver(const Box& box) {
  const std::shared_ptr<Cell[]> owner(new Cell[std::size_t(volumeOf(box))]);
  return {owner, owner.get(), denseStrides(box)};
}

Runs::Runs(const Box& box, std::vector<Strides> arrays, std::size_t ordered)
    : arrays_(std::move(arrays)),
      position_(box.size()),
      offsets_(arrays_.size()),
      steps_(arrays_.size()),
      empty_(volumeOf(box) == 0) {
  counts_.reserve(box.size());
  for (const Span& span : box) counts_.push_back(span.count);
  // The run goes along the last axis, unless that is too short to repay starting one.
  constexpr std::int64_t longEnough = 16;
  std::size_t along = box.size();
  for (std::size_t axis = box.size(); axis-- > 0 && length_ < longEnough;) {
    if (counts_[axis] <= length_ || (length_ > 1 && axis >= ordered)) continue;
    along = axis;
    length_ = counts_[axis];
  }
  if (along == box.size()) return;
  counts_[along] = 1;
  for (std::size_t a = 0; a < arrays_.size(); ++a) steps_[a] = arrays_[a][along];
}

bool Runs::next() {
  if (!std::exchange(started_, true)) return !empty_;
  for (std::size_t axis = counts_.size(); axis-- > 0;) {
    if (counts_[axis] == 1) continue;
    const bool wraps = ++position_[axis] == counts_[axis];
    const std::int64_t moved = wraps ? 1 - counts_[axis] : 1;
    for (std::size_t a = 0; a < arrays_.size(); ++a) offsets_[a] += moved * arrays_[a][axis];
    if (!wraps) return true;
    position_[axis] = 0;
  }
  return false;
}

}  // namespace ulpine
