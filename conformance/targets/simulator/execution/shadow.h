// Which bits of a value are undefined, and why.
#pragma once

#include "conformance/targets/simulator/code.h"

namespace ulpine::simulator {

/// The step and the lane at which a value became undefined.
struct Origin {
  enum Reason : std::uint8_t {
    none,       ///< It lies where nothing has written, and no step has read it yet.
    unwritten,  ///< The step read such a place.
    stray,      ///< It read outside an array, under robust access.
    misuse      ///< SPIR-V leaves its result undefined for those operands.
  };

  std::uint32_t step : stepBits = 0, lane : laneBits = 0, reason : 2 = none;
};

struct Shadow {
  /// Of a 64-bit value, all or none.
  std::uint32_t bits = 0;
  Origin origin;

  explicit operator bool() const { return bits != 0; }
};

/// A scalar in one lane.
struct Cell {
  Bits value = 0;
  Shadow shadow;
};

constexpr std::uint32_t allBitsOf(Number number) {
  return std::uint32_t(~Bits(0) >> (64 - number.width));
}

/// The shadow of an operation's result, of which at least one operand is undefined.
Shadow spread(const Operation& operation, Form form, const std::array<Cell, 3>& operands);

}  // namespace ulpine::simulator
