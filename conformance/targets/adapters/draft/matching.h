// Pairs a kernel's parameters with an op's operands, sizes and scalars.
#pragma once

#include "conformance/targets/adapters/draft/signature.h"

namespace ulpine::draft {

struct Match {
  /// An operand, "null", or an expression.
  std::string given;
  /// Why it is a guess; empty if the names agree.
  std::string guess;
};

struct Matching {
  /// For each buffer and value of the signature, and for the constants whose names are evident.
  std::map<const Parameter*, Match> matches;
  /// From an output to the input that it overwrites.
  std::map<std::string, std::string> inPlace;
  /// What the op has and the kernel seems not to take.
  std::vector<std::string> missing;
};

Matching match(const Op& op, const Signature& signature);

/// The product of some of an operand's extents, as an expression.
std::string productOf(std::span<const std::string> extents);

const Operand& firstOutput(const Op& op);

}  // namespace ulpine::draft
