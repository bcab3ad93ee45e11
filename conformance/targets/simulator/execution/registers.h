// The slots of one workgroup. Most hold nothing undefined, and then their shadows are not touched.
#pragma once

#include <algorithm>

#include "conformance/targets/simulator/execution/shadow.h"

namespace ulpine::simulator {

/// A thread has one at a time: its memory is kept for the next, since fresh pages cost more than
/// a small dispatch does.
class Registers {
 public:
  explicit Registers(const Code& code);

  /// For a new workgroup: variables are undefined, and nothing else is.
  void reset() { states_ = initialStates_; }

  Bits* values(Slot slot) { return values_ + slot * lanes_; }
  const Bits* values(Slot slot) const { return values_ + slot * lanes_; }

  Shadow shadow(Slot slot, Lane lane) const {
    if (states_[slot] == State::defined) return {};
    return states_[slot] == State::mixed ? shadows_[slot * lanes_ + lane] : Shadow{~0U};
  }
  Cell cell(Slot slot, Lane lane) const {
    return {states_[slot] == State::unwritten ? 0 : values(slot)[lane], shadow(slot, lane)};
  }
  bool anyUndefined(Slot slot, Lanes lanes) const {
    return states_[slot] != State::defined &&
           std::ranges::any_of(lanes, [&](Lane lane) { return bool(shadow(slot, lane)); });
  }

  /// Gives the slot's values, of which the caller is to set those lanes to defined ones.
  Bits* define(Slot slot, Lanes lanes) {
    if (lanes.size() == lanes_) states_[slot] = State::defined;
    if (states_[slot] == State::defined) return values(slot);
    Shadow* const shadows = mix(slot);
    for (const Lane lane : lanes) shadows[lane] = {};
    return values(slot);
  }
  void set(Slot slot, Lane lane, const Cell& cell) {
    if (cell.shadow || states_[slot] != State::defined) mix(slot)[lane] = cell.shadow;
    values(slot)[lane] = cell.value;
  }

 private:
  enum class State : std::uint8_t { defined, unwritten, mixed };

  /// Gives the slot's shadows, which from now on count.
  Shadow* mix(Slot slot);

  std::size_t lanes_;
  Bits* values_;
  Shadow* shadows_;
  std::vector<State> states_, initialStates_;
};

}  // namespace ulpine::simulator
